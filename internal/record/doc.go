// Package record is a row in memory, and the building of one.
//
//	Record ──► Layout ──► Shape ──► Component
//	id, times  entity     timelines  name and type
//	and values path       and slots
//
// Everything here is immutable. Equal shapes are one pointer throughout the
// process, and so are equal components, so == compares them and maps may be
// keyed by them. Equal layouts are usually one pointer, but need not be.
package record
