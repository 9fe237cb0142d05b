package main

import (
	"path/filepath"

	"github.com/tidwall/buntdb"

	"github.com/rowstore-go/rowstore/journal"
)

type journaled struct {
	*rowstore
	db *journal.DB
}

func openJournaled(dir string, view viewFunc) engine {
	db := must(journal.Open(dir))
	return journaled{rowstoreOn(db.Store(), view), db}
}

func (e journaled) Close() { check(e.db.Close()) }

func openSyncedBuntdb(dir string, view viewFunc) engine {
	db := must(buntdb.Open(filepath.Join(dir, "bunt.db")))
	var config buntdb.Config
	check(db.ReadConfig(&config))
	config.SyncPolicy = buntdb.Always
	check(db.SetConfig(config))
	check(db.View(func(tx *buntdb.Tx) error {
		return tx.Ascend("", func(_, v string) bool {
			view(v[buntEntity:], +1)
			return true
		})
	}))
	return buntdbOn(db, view)
}
