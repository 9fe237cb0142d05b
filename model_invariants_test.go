//go:build invariants

package rowstore_test

import "github.com/rowstore-go/rowstore"

func init() { checkInvariants = rowstore.CheckInvariants }
