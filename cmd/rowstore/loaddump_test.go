package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func textFile(t *testing.T, text string) string { return fileOf(t, []byte(text)) }

func dumpAfterLoading(t *testing.T, dumps ...string) string {
	out := filepath.Join(t.TempDir(), "out")
	require.Empty(t, succeeds(t, append([]string{"load", "-o", out}, dumps...)...))
	return succeeds(t, "dump", out)
}

func TestADumpLoadsTheSameHoweverItWasSaved(t *testing.T) {
	dump := succeeds(t, "dump", sampleFile(t))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(dump)
	require.NoError(t, err)
	var scripted bytes.Buffer
	for line := range strings.Lines(dump) {
		var fields map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(line), &fields))
		sorted, err := json.MarshalIndent(fields, "", "  ")
		require.NoError(t, err)
		scripted.Write(append(sorted, '\n'))
	}
	for how, text := range map[string]string{
		"as it is": dump, "by PowerShell": utf16, "by a script": scripted.String(), "with no last newline": strings.TrimSpace(dump),
		"by an editor on Windows": "\ufeff\r\n" + strings.ReplaceAll(dump, "\n", "\r\n \r\n"),
	} {
		require.Equal(t, dump, dumpAfterLoading(t, textFile(t, text)), how)
	}
}

func TestDumpsAreMergedAndOneMayBeStandardInput(t *testing.T) {
	dump := succeeds(t, "dump", sampleFile(t))
	lines := strings.SplitAfter(dump, "\n")
	stdin, err := os.Open(textFile(t, lines[0]+lines[1]))
	require.NoError(t, err)
	defer func(old *os.File) { os.Stdin = old }(os.Stdin)
	defer stdin.Close()
	os.Stdin = stdin

	require.Equal(t, dump, dumpAfterLoading(t, textFile(t, strings.Join(lines[1:], "")), "-"))
}

func TestABadLineIsRefusedByItsNumberAndLeavesNoFile(t *testing.T) {
	lines := strings.SplitAfter(succeeds(t, "dump", sampleFile(t)), "\n")
	for bad, message := range map[string]string{
		lines[1][:40] + "\n": "line 3: ",
		"hello\n":            "line 3: invalid character",
		`{"id": 3}` + "\n":   "line 3: JSON form",
		strings.Replace(lines[0], `"entity":"`, `"entity":"other/`, 1): "differs from an earlier one",
	} {
		dir := t.TempDir()
		fails(t, 1, message, "load", textFile(t, lines[0]+"\n"+bad+lines[2]), "-o", filepath.Join(dir, "out"))
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Empty(t, left)
	}
}

func TestLoadReplacesAFileOnlyWhenAsked(t *testing.T) {
	dump, out := textFile(t, succeeds(t, "dump", sampleFile(t))), textFile(t, "precious")
	fails(t, 2, "-o", "load", dump)
	fails(t, 1, "-force", "load", dump, "-o", out)
	kept, err := os.ReadFile(out)
	require.NoError(t, err)
	require.Equal(t, "precious", string(kept))

	succeeds(t, "load", dump, "-o", out, "-force")
	succeeds(t, "info", out)
}
