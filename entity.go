package rowstore

import (
	"strings"

	"github.com/rowstore-go/rowstore/internal/record"
)

// An EntityPath names the thing that a row describes, as parts joined by
// slashes: "robot/arm". The empty path is the root, which contains every entity
// and holds no rows itself.
//
// Leading, trailing and doubled slashes are ignored wherever a path is taken,
// and every path returned is clean. Clean a path before comparing it with ==.
// No other character is special: "." and ".." are ordinary parts.
type EntityPath string

// Clean returns p without leading, trailing or doubled slashes. It allocates
// only to remove a doubled slash between two parts.
func (p EntityPath) Clean() EntityPath { return EntityPath(record.CleanPath(string(p))) }

// Parent returns p without its last part. The parent of a one-part path, and of
// the root, is the root.
func (p EntityPath) Parent() EntityPath {
	p = p.Clean()
	return p[:max(strings.LastIndexByte(string(p), '/'), 0)]
}

// Base returns the last part of p as it is written, with any escapes from
// [EntityPath.Child] in place. The root's is "".
func (p EntityPath) Base() string {
	s := string(p.Clean())
	return s[strings.LastIndexByte(s, '/')+1:]
}

var partEscaper = strings.NewReplacer("%", "%25", "/", "%2F")

// Child returns the path exactly one level below p that part names. Different
// parts give different paths, so part may be untrusted: "/" is written as "%2F",
// "%" as "%25", and the empty part, which would otherwise name p itself, as "%".
func (p EntityPath) Child(part string) EntityPath {
	child := EntityPath("%")
	if part != "" {
		child = EntityPath(partEscaper.Replace(part))
	}
	p = p.Clean()
	if p == "" {
		return child
	}
	return p + "/" + child
}

// Contains reports whether other is p or lies below it: "a/b" contains "a/b"
// and "a/b/c", but not "a/bc". The root contains every path.
func (p EntityPath) Contains(other EntityPath) bool {
	return record.InSubtree(string(p.Clean()), string(other.Clean()))
}
