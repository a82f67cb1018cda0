package sqlite_test

import (
	"context"
	"fmt"
	"log"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/sqlite"
)

func Example() {
	database, err := sqlite.New()
	if err != nil {
		log.Fatal(err)
	}
	if err := database.WarmUp(context.Background()); err != nil {
		log.Fatal(err)
	}
	sh, err := bash.New(bash.WithExtension(database), bash.WithFile("sales.csv", []byte("city,total\nLima,3\nOslo,4\nLima,5\n")))
	if err != nil {
		log.Fatal(err)
	}
	defer sh.Close()

	result, _ := sh.Exec(context.Background(), `sqlite3 -json shop.db '.import --csv sales.csv sales' 'select city, sum(total) as sum from sales group by city'`)
	fmt.Print(result.Stdout)
	// Output:
	// [{"city":"Lima","sum":8},
	// {"city":"Oslo","sum":4}]
}
