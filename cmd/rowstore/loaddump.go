package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowstore-go/rowstore"
)

// loadDumps is the command "load".
func loadDumps(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("load", flag.ContinueOnError)
	out := flags.String("o", "", "the `file` to write the saved store to")
	force := flags.Bool("force", false, "replace that file if it exists")
	dumps, done, err := parseOrHelp(flags, "DUMP... -o FILE", args, stdout)
	if done {
		return err
	}
	if len(dumps) == 0 || *out == "" || *out == "-" {
		return usagef("load needs at least one DUMP, and -o with the name of a file")
	}
	if _, err := os.Lstat(*out); err == nil && !*force {
		return fmt.Errorf("%s exists; to replace it, add -force", *out)
	}
	store, err := rowstore.New()
	for i := 0; i < len(dumps) && err == nil; i++ {
		err = loadDump(store, dumps[i])
	}
	if err != nil {
		return err
	}
	return save(store.Snapshot(), *out, *force)
}

func loadDump(store *rowstore.Store, name string) (err error) {
	in := os.Stdin
	if name == "-" {
		name = "standard input"
	} else if in, err = os.Open(name); err != nil {
		return err
	} else {
		defer in.Close()
	}

	// The decoder lets a row span lines, as it does after jq. What it has read is kept
	// until it has been used, to count the lines.
	var unused bytes.Buffer
	d := json.NewDecoder(io.TeeReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), &unused))
	for line := 1; ; {
		var row rowstore.Row
		start := d.InputOffset()
		err := d.Decode(&row)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = addOnce(store, row)
		}
		if err != nil {
			blank := unused.Len() - len(bytes.TrimLeft(unused.Bytes(), " \t\r\n"))
			return fmt.Errorf("%s, line %d: %s", name, line+bytes.Count(unused.Next(blank), []byte("\n")), strings.TrimPrefix(err.Error(), "rowstore: "))
		}
		line += bytes.Count(unused.Next(int(d.InputOffset()-start)), []byte("\n"))
	}
}

func addOnce(store *rowstore.Store, row rowstore.Row) error {
	earlier, loaded := store.Get(row.ID())
	if !loaded {
		_, err := store.Insert(row)
		return err
	}
	if !earlier.Equal(row) {
		return fmt.Errorf("row %v differs from an earlier one with that id, at %.200q", row.ID(), earlier.Entity())
	}
	return nil
}

// save makes a file appear whole or not at all.
func save(snapshot *rowstore.Snapshot, name string, replace bool) error {
	dir, _ := filepath.Split(name)
	temp, err := os.CreateTemp(dir+".", ".rowstore-*")
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	defer os.Remove(temp.Name())
	_, err = snapshot.WriteTo(temp)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	if !replace { // the file may have appeared while the dumps were being read
		claim, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_ = claim.Close()
	}
	return os.Rename(temp.Name(), name)
}
