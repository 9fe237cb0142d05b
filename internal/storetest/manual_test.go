//go:build !race

package storetest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReadmeProgramPrintsWhatItSays(t *testing.T) {
	require.Equal(t, 1, runPage(t, "../../README.md"))
}

func TestEachStepOfTheTutorialPrintsWhatItSays(t *testing.T) {
	require.Equal(t, 7, runPage(t, "../../docs/tutorial.md"))
}

// codeBlock matches a block's language, the file name on its first line if any, and the rest.
var codeBlock = regexp.MustCompile("(?s)```(go|text)\n(?:// (\\w+\\.go)\n)?(.*?)```")

// runPage saves each Go block of a page as a file. At each text block it runs the
// files and expects that output. It returns the number of runs.
func runPage(t *testing.T, page string) (runs int) {
	data, err := os.ReadFile(page)
	require.NoError(t, err)
	dir := t.TempDir()
	for _, block := range codeBlock.FindAllStringSubmatch(strings.ReplaceAll(string(data), "\r\n", "\n"), -1) {
		language, name, body := block[1], block[2], block[3]
		if language == "go" {
			if name == "" {
				name = "main.go"
			}
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(body), 0o600))
			continue
		}
		runs++
		files, err := filepath.Glob(filepath.Join(dir, "*.go"))
		require.NoError(t, err)
		program := filepath.Join(dir, "program.exe")
		// The files' imports resolve in the working directory's module, which is this one.
		out, err := exec.CommandContext(t.Context(), "go", append([]string{"build", "-o", program}, files...)...).CombinedOutput()
		require.NoError(t, err, "step %d: %s", runs, out)

		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), program)
		cmd.Dir, cmd.Stderr = dir, &stderr
		out, err = cmd.Output()
		require.NoError(t, err, "step %d: %s", runs, &stderr)
		require.Equal(t, body, string(out), "step %d", runs)
	}
	return runs
}
