package fetch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// Encodings is the Accept-Encoding of a client that decodes.
const Encodings = "deflate, gzip"

// errEncoding is a body that cannot be unpacked.
var errEncoding = errors.New("bad or unknown content encoding")

// decode makes the body yield its content, whatever its Content-Encoding.
func (g *Gate) decode(response *http.Response) error {
	encoding := strings.ToLower(strings.Join(response.Header.Values("Content-Encoding"), ","))
	packed := bufio.NewReader(response.Body)
	start, _ := packed.Peek(2) // an error comes again with the next read
	var plain io.Reader
	var err error
	switch {
	case len(start) == 0 || encoding == "" || encoding == "identity":
		plain = packed
	case encoding == "gzip" || encoding == "x-gzip":
		plain, err = gzip.NewReader(packed)
	case encoding == "deflate" && len(start) == 2 && start[0]&15 == 8 && (int(start[0])<<8|int(start[1]))%31 == 0:
		plain, err = zlib.NewReader(packed)
	case encoding == "deflate": // some servers leave out zlib's header
		plain = flate.NewReader(packed)
	default:
		err = errors.ErrUnsupported
	}
	if err != nil {
		return fmt.Errorf("%w: %s", errEncoding, encoding)
	}
	response.Body = readCloser{g.bound(plain), response.Body}
	return nil
}
