// Package tooling holds what the command, the inspector and package live share with
// one another, and with nobody else.
package tooling

import "context"

// Scan calls f with the entries in the slots of a live table, from the one before slot
// end down to slot 0, and returns the end for the next call: 0 once none is left. If f
// returns false, Scan finishes the slot and stops. tx is a live.Tx from Graph.Read.
//
// A removal moves only the last entry, and moves it down. So calls in separate reads
// find every entry that stays in the table, though they may find one twice.
//
// Package live sets Scan.
var Scan func(tx any, table string, end int, f func(key, value any) bool) int

type savedKey struct{}

// WithSaved tells an inspector that its store came from a file and cannot change. The
// store cannot say so itself, since a loaded replica looks like one that is still being fed.
func WithSaved(ctx context.Context) context.Context { return context.WithValue(ctx, savedKey{}, true) }

// Saved reports whether ctx comes from [WithSaved].
func Saved(ctx context.Context) bool { return ctx.Value(savedKey{}) != nil }
