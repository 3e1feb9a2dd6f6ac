package cli

import (
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// outputFormat is the value of --output. Empty is text for people.
type outputFormat string

var outputFormats = []string{"json", "yaml"}

func (f *outputFormat) bind(cmd *cobra.Command) {
	cmd.Flags().VarP(f, "output", "o", "print json or yaml")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(outputFormats, cobra.ShellCompDirectiveNoFileComp)))
}

func (f *outputFormat) String() string { return string(*f) }

func (*outputFormat) Type() string { return "FORMAT" }

func (f *outputFormat) Set(value string) error {
	if !slices.Contains(outputFormats, value) {
		return errors.New("use json or yaml")
	}
	*f = outputFormat(value)
	return nil
}

// printAs prints a value in a format, or leaves it to text.
func printAs[T any](out io.Writer, format outputFormat, value T, text func(io.Writer, T) error) error {
	switch format {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	case "yaml":
		encoded, err := yaml.Marshal(value)
		if err == nil {
			_, err = out.Write(encoded)
		}
		return err
	default:
		return text(out, value)
	}
}
