package address

import (
	"slices"
	"strconv"
)

// Role narrows an address to some of an instance's objects. Only Terraform 0.11 had a spelling for it.
type Role uint8

// The roles.
const (
	AnyRole Role = iota
	Primary      // the current object
	Tainted      // the current object, if it is tainted
	Deposed      // the objects that a replacement has set aside
)

var roleWords = [...]string{Primary: "primary", Tainted: "tainted", Deposed: "deposed"}

// String returns the word that ends an address of this role, or nothing for [AnyRole].
func (r Role) String() string {
	if int(r) >= len(roleWords) {
		return ""
	}
	return roleWords[r]
}

// Admits reports whether an object in this condition has the role.
func (r Role) Admits(deposed, tainted bool) bool {
	switch r {
	case Primary:
		return !deposed
	case Tainted:
		return tainted && !deposed
	case Deposed:
		return deposed
	default:
		return true
	}
}

// takeOldSuffix reads what follows a resource's name: nothing, ".N", or a role and then any key.
func (t *Target) takeOldSuffix(rest []segment) error {
	if len(rest) > 0 && t.Key == NoKey {
		if role := slices.Index(roleWords[:], rest[0].name); role > 0 {
			t.Role, t.Key, rest = Role(role), rest[0].key, rest[1:]
		}
	}
	if len(rest) > 0 && t.Key == NoKey && rest[0].key == NoKey {
		if index, err := strconv.ParseUint(rest[0].name, 10, 31); err == nil {
			t.Key, t.dotted, rest = IntKey(int(index)), true, rest[1:]
		}
	}
	if len(rest) > 0 {
		return errFollowed(rest[0])
	}
	return nil
}

func (t Target) suffix() (text string) {
	if t.Role != AnyRole {
		text = "." + t.Role.String()
	}
	if index, ok := t.Key.AsInt(); ok && t.dotted {
		return text + "." + strconv.Itoa(index)
	}
	return text + t.Key.String()
}
