package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/viewtest"
)

func TestViewConforms(t *testing.T) {
	var rows []rowstore.Row
	for text := range strings.Lines(sample(t)) {
		var e testEvent
		require.NoError(t, json.Unmarshal([]byte(text), &e))
		at := rowstore.TimePoint{inputLine.At(int64(len(rows)))}
		rows = append(rows, rowstore.NewRow(testID{e.Package, e.Test}.entity(), at, event.Cell(e)))
	}
	viewtest.Run(t, viewtest.Config[transcripts, transcripts]{
		New:   func() transcripts { return transcripts{} },
		State: func(ts transcripts) transcripts { return ts },
		Rows:  rows,
	})
}
