package funcs

import (
	"time"

	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/crypto/bcrypt"
)

// AwaitsApply reports whether name is a built-in function whose result is unknown in every plan.
func AwaitsApply(name string) bool {
	name = Unqualified(name)
	return name == "bcrypt" || name == "timestamp" || name == "uuid"
}

func impureBuiltins(options Options) []builtin {
	// once leaves the result unknown until the run has come far enough to fix it.
	once := func(ready bool, impl func([]cty.Value) (cty.Value, error), params ...function.Parameter) *function.Spec {
		if !ready {
			impl = func([]cty.Value) (cty.Value, error) { return cty.UnknownVal(cty.String), nil }
		}
		return fixedSpec(cty.String, impl, params...)
	}
	now := func([]cty.Value) (cty.Value, error) { return timestamp(time.Now()), nil }
	planned := func([]cty.Value) (cty.Value, error) { return timestamp(options.PlanTime), nil }
	hashing := once(options.Impure, bcryptHash, param("str", cty.String))
	hashing.VarParam = new(param("cost", cty.Number))
	return []builtin{
		define("bcrypt", "Hashes a string with bcrypt and a random salt.", function.New(hashing)),
		define("plantimestamp", "Gives the time at which the plan was made.", function.New(once(!options.PlanTime.IsZero(), planned))),
		define("timestamp", "Gives the present time, during apply.", function.New(once(options.Impure, now))),
		define("uuid", "Gives a random UUID, during apply.", function.New(once(options.Impure, randomUUID))),
	}
}

func timestamp(moment time.Time) cty.Value { return cty.StringVal(moment.UTC().Format(time.RFC3339)) }

func randomUUID([]cty.Value) (cty.Value, error) {
	id, err := uuid.NewRandom()
	return cty.StringVal(id.String()), err
}

func bcryptHash(args []cty.Value) (cty.Value, error) {
	if len(args) > 2 {
		return cty.NilVal, refuse(2, "there can be only one cost")
	}
	cost := bcrypt.DefaultCost
	if len(args) == 2 {
		var err error
		if cost, err = intArg(args, 1); err != nil {
			return cty.NilVal, err
		}
	}
	hashed, err := bcrypt.GenerateFromPassword([]byte(args[0].AsString()), cost)
	return cty.StringVal(string(hashed)), err
}
