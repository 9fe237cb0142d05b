// Package storetest holds the black-box tests and the benchmarks of package
// rowstore, and no other code. They use its public API, as a program would.
//
// The files named model_*_test.go compare a store with a naive model over random
// sequences of operations. With the build tag invariants, the tests also check
// the store's indexes against its rows. The golden files of the saved formats
// are in the testdata directory at the root of the repository.
package storetest
