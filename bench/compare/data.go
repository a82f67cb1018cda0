package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// makeData returns the jobs' files, some 45 MB at scale 1.
func makeData(seed uint64, scale float64) map[string][]byte {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	vocabulary := make([]string, 5000)
	for i := range vocabulary {
		for range 2 + random.IntN(8) {
			vocabulary[i] += string(rune('a' + random.IntN(26)))
		}
	}
	word := func() string { return vocabulary[random.IntN(1+random.IntN(len(vocabulary)))] }
	words := func(count int, next func() string) string {
		all := make([]string, count)
		for i := range all {
			all[i] = next()
		}
		return strings.Join(all, " ")
	}
	foreign := func() string {
		return pick("été", "größer", "мир", "λόγος", "東京", word(), word()) + pick("", "", word())
	}

	files := map[string][]byte{}
	lines := func(name string, count float64, line func(i int) string) {
		for i := range int(count * scale) {
			files[name] = append(append(files[name], line(i)...), '\n')
		}
	}
	lines("web.log", 200_000, func(i int) string {
		return fmt.Sprintf("%d %s@%s.org %s /%s/%s %s bytes=%d", 1700000000+i, word(), word(), pick("GET", "GET", "GET", "POST"), word(), word(),
			pick("200", "200", "200", "200", "200", "200", "302", "404", "503"), random.IntN(1e5))
	})
	lines("table.csv", 200_000, func(i int) string { return fmt.Sprintf("%d,%s,%.2f,%s", i, word(), 100*random.Float64(), word()) })
	lines("numbers.txt", 300_000, func(int) string { return fmt.Sprint(random.IntN(1e9)) })
	lines("sorted.txt", 200_000, func(i int) string { return fmt.Sprintf("k%09d %s", i, word()) })
	lines("world.txt", 60_000, func(int) string { return words(8, foreign) })
	lines("records.jsonl", 50_000, func(i int) string {
		return fmt.Sprintf(`{"id":%d,"kind":%q,"size":%d,"tags":[%q,%q,%q],"text":%q}`, i, pick("a", "b", "c", "d"), random.IntN(1e4), word(), word(), word(), words(6, word))
	})
	files["line.txt"] = []byte(words(int(600_000*scale), word) + "\n")
	for i := range int(5000 * scale) {
		name := fmt.Sprintf("tree/d%d/%sf%d.%s", i%25, pick("", fmt.Sprint("s", i%16, "/")), i, pick("go", "md", "txt"))
		files[name] = []byte(words(random.IntN(150), word) + "\n")
	}
	for depth := range 200 {
		files["deep/"+strings.Repeat("d/", depth)+"leaf"] = []byte("x\n")
	}
	return files
}
