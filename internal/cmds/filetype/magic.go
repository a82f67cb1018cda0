package filetype

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// part is up to size bytes at an offset.
func part(data string, at, size int) string { return data[min(at, len(data)):min(at+size, len(data))] }

func little(data string, at, size int) (n int64) {
	for i, b := range []byte(part(data, at, size)) {
		n |= int64(b) << (8 * i)
	}
	return n
}

func big(data string, at, size int) (n int64) {
	for _, b := range []byte(part(data, at, size)) {
		n = n<<8 | int64(b)
	}
	return n
}

// signatures are the formats that a few bytes at an offset give away.
var signatures = [...]struct {
	at                       int
	magic, description, mime string
	details                  func(data string) string
}{
	{257, "ustar  \x00", "POSIX tar archive (GNU)", "application/x-tar", nil},
	{257, "ustar\x00", "POSIX tar archive", "application/x-tar", nil},
	{0, "\x1f\x8b", "gzip compressed data", "application/gzip", gzipDetails},
	{4, "1AY&SY", "bzip2 compressed data", "application/x-bzip2", func(d string) string { return ", block size = " + d[3:4] + "00k" }},
	{0, "\xfd7zXZ\x00", "XZ compressed data, checksum ", "application/x-xz", func(d string) string {
		return map[int64]string{0: "NONE", 1: "CRC32", 4: "CRC64", 10: "SHA-256"}[big(d, 7, 1)]
	}},
	{0, "\x28\xb5\x2f\xfd", "Zstandard compressed data (v0.8+)", "application/zstd", func(d string) string {
		return map[int64]string{0: ", Dictionary ID: None"}[big(d, 4, 1)&3]
	}},
	{0, "PK\x03\x04", "Zip archive data", "application/zip", func(d string) string {
		return fmt.Sprintf(", at least v%d.%d to extract, compression method=%s", big(d, 4, 1)/10, big(d, 4, 1)%10,
			cmp.Or(map[int64]string{0: "store", 8: "deflate", 12: "bzip2"}[little(d, 8, 2)], "unknown"))
	}},
	{0, "PK\x05\x06", "Zip archive data (empty)", "application/zip", nil},
	{0, "7z\xbc\xaf\x27\x1c", "7-zip archive data", "application/x-7z-compressed", nil},
	{0, "Rar!\x1a\x07", "RAR archive data", "application/x-rar", nil},
	{0, "!<arch>\n", "current ar archive", "application/x-archive", nil},
	{0, "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "PNG image data", "image/png", func(d string) string {
		colours := map[int64]string{0: " grayscale", 2: "/color RGB", 3: " colormap", 4: " gray+alpha", 6: "/color RGBA"}
		return fmt.Sprintf(", %d x %d, %d-bit%s, %sinterlaced", big(d, 16, 4), big(d, 20, 4), big(d, 24, 1), colours[big(d, 25, 1)],
			map[int64]string{0: "non-"}[big(d, 28, 1)])
	}},
	{0, "GIF8", "GIF image data", "image/gif", func(d string) string {
		return fmt.Sprintf(", version %s, %d x %d", part(d, 3, 3), little(d, 6, 2), little(d, 8, 2))
	}},
	{0, "\xff\xd8\xff", "JPEG image data", "image/jpeg", jpegDetails},
	{8, "WEBPVP8", "RIFF (little-endian) data, Web/P image", "image/webp", nil},
	{8, "WAVEfmt ", "RIFF (little-endian) data, WAVE audio", "audio/x-wav", nil},
	{0, "II*\x00", "TIFF image data, little-endian", "image/tiff", nil},
	{0, "MM\x00*", "TIFF image data, big-endian", "image/tiff", nil},
	{4, "ftypisom", "ISO Media, MP4 Base Media v1 [ISO 14496-12:2003]", "video/mp4", nil},
	{0, "OggS\x00", "Ogg data", "application/ogg", nil},
	{0, "fLaC\x00", "FLAC audio bitstream data", "audio/flac", nil},
	{0, "wOFF\x00", "Web Open Font Format", "font/woff", nil},
	{0, "wOF2\x00", "Web Open Font Format (Version 2)", "font/woff2", nil},
	{0, "%PDF-", "PDF document", "application/pdf", func(d string) string { return ", version " + part(d, 5, 3) }},
	{0, "SQLite format 3\x00", "SQLite 3.x database", "application/vnd.sqlite3", nil},
	{0, "PAR1\x15", "Apache Parquet", "application/octet-stream", nil},
	{0, "\x00asm\x01\x00\x00\x00", "WebAssembly (wasm) binary module version 0x1 (MVP)", "application/wasm", nil},
	{0, "\xca\xfe\xba\xbe\x00\x00\x00", "compiled Java class data", "application/x-java-applet", nil},
	{0, "\xcf\xfa\xed\xfe", "Mach-O 64-bit", "application/x-mach-binary", nil},
	{0, vfs.ProgramMagic, "whelk built-in executable", "application/x-executable", nil},
}

func byMagic(data string) kind {
	if strings.HasPrefix(data, "\x7fELF") {
		return elfKind(data)
	}
	for i := range signatures {
		if s := &signatures[i]; part(data, s.at, len(s.magic)) == s.magic {
			k := kind{description: s.description, mime: s.mime}
			if s.details != nil {
				k.description += gnu.HideControls(s.details(data), true)
			}
			return k
		}
	}
	return kind{}
}

func gzipDetails(data string) (details string) {
	const hasExtra, hasName = 4, 8
	if big(data, 3, 1)&(hasExtra|hasName) == hasName {
		name, _, _ := strings.Cut(part(data, 10, 256), "\x00")
		details = `, was "` + name + `"`
	}
	if seconds := little(data, 4, 4); seconds > 0 {
		details += ", last modified: " + time.Unix(seconds, 0).UTC().Format(time.ANSIC)
	}
	return details + map[int64]string{2: ", max compression", 4: ", max speed"}[big(data, 8, 1)] + map[int64]string{3: ", from Unix"}[big(data, 9, 1)]
}

func jpegDetails(data string) (details string) {
	if part(data, 6, 5) == "JFIF\x00" {
		details = fmt.Sprintf(", JFIF standard %d.%02d, %s, density %dx%d, segment length %d", big(data, 11, 1), big(data, 12, 1),
			map[int64]string{0: "aspect ratio", 1: "resolution (DPI)", 2: "resolution (DPCM)"}[big(data, 13, 1)], big(data, 14, 2), big(data, 16, 2), big(data, 4, 2))
	}
	for at := 2; big(data, at, 1) == 0xff; at += 2 + int(big(data, at+2, 2)) {
		if marker := big(data, at+1, 1) - 0xc0; marker >= 0 && marker <= 2 {
			return details + fmt.Sprintf(", %s, precision %d, %dx%d, components %d", []string{"baseline", "extended sequential", "progressive"}[marker],
				big(data, at+4, 1), big(data, at+7, 2), big(data, at+5, 2), big(data, at+9, 1))
		}
	}
	return details
}

func elfKind(data string) kind {
	number, order := little, "LSB"
	if big(data, 5, 1) == 2 {
		number, order = big, "MSB"
	}
	role, mime := "shared object", "application/x-sharedlib"
	switch t := number(data, 16, 2); {
	case t == 1:
		role, mime = "relocatable", "application/x-object"
	case t == 2:
		role, mime = "executable", "application/x-executable"
	case t == 4:
		role, mime = "core file", "application/x-coredump"
	case strings.Contains(part(data, 0, 4096), "/ld-"): // it names a dynamic loader
		role, mime = "pie executable", "application/x-pie-executable"
	}
	machine := map[int64]string{3: ", Intel 80386", 40: ", ARM", 62: ", x86-64", 183: ", ARM aarch64", 243: ", UCB RISC-V"}[number(data, 18, 2)]
	return kind{description: fmt.Sprintf("ELF %d-bit %s %s%s", 32*big(data, 4, 1), order, role, machine), mime: mime}
}
