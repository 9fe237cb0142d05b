// Package savedstore lets the command tell the inspector that its store came from a
// file and cannot change. A store does not say so itself: a loaded replica looks
// like one that is still being fed.
package savedstore

import "context"

type key struct{}

// Mark returns a context for requests about a store that cannot change.
func Mark(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// Is reports whether ctx comes from [Mark].
func Is(ctx context.Context) bool { return ctx.Value(key{}) != nil }
