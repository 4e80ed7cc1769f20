// Reads one JSON string per line, and prints for each what text/template makes of it.
//
// Without arguments, that is whether the parser accepts it. With JSON data and an option, such as
// missingkey=error, it is the output as a JSON string, or "syntax" or "fails" without quotes.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/template"
	"text/template/parse"
)

func parses(text string) bool {
	tree := parse.New("workflow")
	tree.Mode = parse.SkipFuncCheck
	_, err := tree.Parse(text, "", "", map[string]*parse.Tree{})
	return err == nil
}

func run(text string, data any, option string) string {
	parsed, err := template.New("tpl").Option(option).Parse(text)
	if err != nil {
		return "syntax"
	}
	var output strings.Builder
	if parsed.Execute(&output, data) != nil {
		return "fails"
	}
	quoted, _ := json.Marshal(output.String())
	return string(quoted)
}

func main() {
	var data any
	if len(os.Args) > 1 {
		if err := json.Unmarshal([]byte(os.Args[1]), &data); err != nil {
			panic(err)
		}
	}
	input := json.NewDecoder(os.Stdin)
	var text string
	for input.Decode(&text) == nil {
		if len(os.Args) > 1 {
			fmt.Println(run(text, data, os.Args[2]))
		} else {
			fmt.Println(parses(text))
		}
	}
}
