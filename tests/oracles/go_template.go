// Reads one JSON string per line, and prints for each whether text/template's parser accepts it.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"text/template/parse"
)

func main() {
	input := json.NewDecoder(os.Stdin)
	var text string
	for input.Decode(&text) == nil {
		tree := parse.New("workflow")
		tree.Mode = parse.SkipFuncCheck
		_, err := tree.Parse(text, "", "", map[string]*parse.Tree{})
		fmt.Println(err == nil)
	}
}
