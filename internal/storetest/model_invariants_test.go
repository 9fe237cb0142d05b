//go:build invariants

package storetest_test

import "github.com/rowstore-go/rowstore"

func init() { checkInvariants = rowstore.CheckInvariants }
