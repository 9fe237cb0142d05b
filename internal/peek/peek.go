// Package peek lets this module's own packages look at a saved store without
// taking it on.
package peek

import "io"

// A Reader makes rowstore.LoadReplica return a replica that leaves
// rowstore.NewRowID where it is, until it is promoted.
type Reader struct{ io.Reader }
