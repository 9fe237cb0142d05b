// Rowstore looks inside a store. FILE is a saved store, which Snapshot.WriteTo
// wrote, or a journal's directory, open or closed. It never changes either, and
// needs none of the Go types in it.
//
//	rowstore info FILE     print a summary
//	rowstore dump FILE     print rows as JSON Lines
//	rowstore serve FILE    serve the web inspector until interrupted
//
// It can also make a saved store from the lines that dump printed:
//
//	rowstore load DUMP... -o FILE
//
// Flags go before or after FILE; "rowstore COMMAND -h" lists them. The exit
// status is 0 for success, 2 for a mistake in the command line, and 1 for any
// other failure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
)

const usage = `Usage:
  rowstore info FILE     print a summary
  rowstore dump FILE     print rows as JSON Lines
  rowstore serve FILE    serve the web inspector until interrupted
  rowstore load DUMP... -o FILE
                         make a saved store of dump's lines; - is standard input

FILE is a saved store, as Snapshot.WriteTo writes, or a journal's directory.
"rowstore COMMAND -h" lists a command's flags, which go before or after FILE.
`

// A command looks inside one store. It defines its flags, and returns what to run once they are parsed.
type command func(*flag.FlagSet) action

type action func(ctx context.Context, path string, stdout, stderr io.Writer) error

var commands = map[string]command{"info": info, "dump": dump, "serve": serve}

// A usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		fmt.Fprint(stderr, usage)
		return 2
	}
	err := dispatch(ctx, args[0], args[1:], stdout, stderr)
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "rowstore:", printable(err.Error()))
	if errors.As(err, new(usageError)) {
		return 2
	}
	return 1
}

func dispatch(ctx context.Context, name string, args []string, stdout, stderr io.Writer) error {
	switch name {
	case "help", "-h", "-help", "--help":
		return write(stdout, usage)
	case "load":
		return loadDumps(args, stdout)
	}
	define, ok := commands[name]
	if !ok {
		return usagef("unknown command %q; use info, dump, serve or load", name)
	}
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	act := define(flags)
	files, done, err := parseOrHelp(flags, "FILE", args, stdout)
	if done {
		return err
	}
	if len(files) != 1 {
		return usagef("%s needs one FILE, and got %d", name, len(files))
	}
	return act(ctx, files[0], stdout, stderr)
}

// parseOrHelp is done if the flags are wrong, or if it has printed the help that they ask for.
func parseOrHelp(flags *flag.FlagSet, operands string, args []string, stdout io.Writer) (rest []string, done bool, err error) {
	flags.SetOutput(io.Discard)
	rest, err = parse(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		var help strings.Builder
		flags.SetOutput(&help)
		flags.PrintDefaults()
		return nil, true, write(stdout, "Usage: rowstore "+flags.Name()+" "+operands+"\n"+help.String())
	case err != nil:
		return nil, true, usagef("%w; see rowstore %s -h", err, flags.Name())
	}
	return rest, false, nil
}

// parse returns the arguments that are not flags, wherever they stand.
func parse(flags *flag.FlagSet, args []string) (rest []string, err error) {
	for {
		if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
			return rest, err
		}
		rest, args = append(rest, flags.Arg(0)), flags.Args()[1:]
	}
}
