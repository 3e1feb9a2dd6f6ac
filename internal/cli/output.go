package cli

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// outputFormat is the value of --output.
type outputFormat struct {
	// name is empty for text for people.
	name    string
	offered []string
}

// bind offers JSON and YAML, and any formats of the command's own.
func (f *outputFormat) bind(cmd *cobra.Command, own ...string) {
	f.offered = append([]string{"json", "yaml"}, own...)
	cmd.Flags().VarP(f, "output", "o", "print "+f.choices())
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(f.offered, cobra.ShellCompDirectiveNoFileComp)))
}

func (f *outputFormat) choices() string {
	last := len(f.offered) - 1
	return strings.Join(f.offered[:last], ", ") + " or " + f.offered[last]
}

func (f *outputFormat) String() string { return f.name }

func (*outputFormat) Type() string { return "FORMAT" }

func (f *outputFormat) Set(value string) error {
	if !slices.Contains(f.offered, value) {
		return errors.New("use " + f.choices())
	}
	f.name = value
	return nil
}

// print writes a value as JSON or YAML. It leaves any other format to text.
func (f *outputFormat) print(out io.Writer, value any, text func(io.Writer) error) error {
	switch f.name {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	case "yaml":
		return printYAML(out, value)
	default:
		return text(out)
	}
}

func printYAML(out io.Writer, value any) error {
	encoded, err := yaml.Marshal(value)
	if err != nil {
		return err
	}
	_, err = out.Write(encoded)
	return err
}
