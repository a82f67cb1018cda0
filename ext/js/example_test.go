package js_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/js"
)

func Example() {
	engine, err := js.New(js.WithFunction("prices", func(context.Context, []json.RawMessage) (any, error) {
		return map[string]int{"tea": 3, "cake": 4}, nil
	}))
	if err != nil {
		log.Fatal(err)
	}
	if err := engine.WarmUp(context.Background()); err != nil {
		log.Fatal(err)
	}
	sh, err := bash.New(bash.WithExtension(engine), bash.WithFile("order.json", []byte(`["tea", "cake", "tea"]`)))
	if err != nil {
		log.Fatal(err)
	}
	defer sh.Close()

	result, _ := sh.Exec(context.Background(), `ts -p 'require("./order.json").map((item: string) => prices()[item])'`)
	fmt.Print(result.Stdout)
	// Output: [ 3, 4, 3 ]
}
