package funcs

import (
	"errors"
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/loam/loam/internal/marks"
)

// A builtin is one function as the package defines it, before its guard is put on.
type builtin struct {
	name    string
	summary string
	fn      function.Function
	// shortcut, if set, answers the common calls without cty's walk through
	// every argument. It returns false to leave the call to fn.
	shortcut func(args []cty.Value) (cty.Value, bool)
	// veto, if set, refuses calls that a library's function takes and the peers do not.
	veto func(args []cty.Value) error
}

func define(name, summary string, fn function.Function) builtin {
	return builtin{name: name, summary: summary, fn: fn}
}

func (b builtin) withShortcut(shortcut func([]cty.Value) (cty.Value, bool)) builtin {
	b.shortcut = shortcut
	return b
}

func (b builtin) withVeto(veto func([]cty.Value) error) builtin {
	b.veto = veto
	return b
}

// boxType carries an argument past hcl and cty untouched. Otherwise hcl would
// convert it, in time quadratic in a tuple's length and with errors that no
// guard has seen, and cty would walk all of it for marks.
var boxType = newBoxType()

func newBoxType() cty.Type {
	var box cty.Type
	decode := customdecode.CustomExpressionDecoderFunc(func(expr hcl.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
		value, diags := expr.Value(ctx)
		return cty.CapsuleVal(box, &value), diags
	})
	box = cty.CapsuleWithOps("value", reflect.TypeFor[cty.Value](), &cty.CapsuleOps{
		ExtensionData: func(key any) any {
			if key == customdecode.CustomExpressionDecoder {
				return decode
			}
			return nil
		},
	})
	return box
}

// guarded returns the function that expressions call.
func (b builtin) guarded() function.Function {
	params, rest := b.fn.Params(), b.fn.VarParam()
	spec := &function.Spec{Description: b.summary, Type: function.StaticReturnType(cty.DynamicPseudoType)}
	for _, param := range params {
		spec.Params = append(spec.Params, boxed(param))
	}
	if rest != nil {
		spec.VarParam = new(boxed(*rest))
		params = append(params, *rest)
	}
	spec.Impl = func(boxes []cty.Value, _ cty.Type) (cty.Value, error) {
		args := unbox(boxes)
		result, err := b.call(params, args)
		if err != nil {
			return cty.NilVal, presentable(err, args)
		}
		return result, nil
	}
	return function.New(spec)
}

func boxed(param function.Parameter) function.Parameter {
	if !param.Type.IsCapsuleType() {
		param.Type = boxType
	}
	param.AllowMarked = true
	return param
}

func unbox(boxes []cty.Value) []cty.Value {
	args := slices.Clone(boxes)
	for i, box := range boxes {
		if box.Type() == boxType {
			args[i] = *box.EncapsulatedValue().(*cty.Value)
		}
	}
	return args
}

// call converts args in place and runs the function. The last of params stands for any further arguments.
func (b builtin) call(params []function.Parameter, args []cty.Value) (result cty.Value, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = cty.NilVal, function.PanicError{Value: cause}
		}
	}()
	nullRefused := false
	for i, arg := range args {
		param := params[min(i, len(params)-1)]
		nullRefused = nullRefused || !param.AllowNull && arg.IsNull()
		converted, err := Convert(arg, param.Type)
		if err != nil {
			return cty.NilVal, conversionError(i, arg, param.Type, err)
		}
		args[i] = converted
	}
	if b.veto != nil {
		if err := b.veto(args); err != nil {
			return cty.NilVal, err
		}
	}
	if b.shortcut != nil && !nullRefused {
		if result, ok := b.shortcut(args); ok {
			return result, nil
		}
	}
	return b.fn.Call(args)
}

// A refusal is an error whose text holds nothing of any argument's value.
type refusal struct {
	index int // of the argument at fault, or wholeCall
	text  string
}

const wholeCall = -1

func refuse(index int, text string) error { return refusal{index, text} }

func (r refusal) Error() string { return r.text }

func conversionError(index int, arg cty.Value, want cty.Type, err error) error {
	if isSecret(arg) {
		return refuse(index, "the value, which is not shown, cannot be converted to "+want.FriendlyNameForConstraint())
	}
	return refuse(index, err.Error())
}

func isSecret(value cty.Value) bool {
	return marks.Contains(value, marks.Sensitive) || marks.Contains(value, marks.Ephemeral)
}

// presentable returns the error that a user may see. A message can hold a
// secret quoted, cut or decoded, so no search would find it: if any argument
// is secret, only a refusal keeps its text.
func presentable(err error, args []cty.Value) error {
	index, text := wholeCall, err.Error()
	if argErr, ok := errors.AsType[function.ArgError](err); ok {
		index = argErr.Index
	}
	if _, ok := errors.AsType[function.PanicError](err); ok {
		// The libraries panic on such input as the logarithm of a negative number.
		err = refuse(wholeCall, "the result is not defined for these arguments")
	}
	if index >= 0 && index < len(args) && args[index].IsNull() {
		err = refuse(index, "argument must not be null")
	}
	if mistake, ok := errors.AsType[templateError](err); ok {
		index = mistake.index
		if !isSecret(args[0]) && isSecret(args[1]) {
			err = refuse(index, mistake.outline)
		}
	}
	if safe, ok := errors.AsType[refusal](err); ok {
		index, text = safe.index, safe.text
	} else if slices.ContainsFunc(args, isSecret) {
		text = "the function cannot use what it was given (the reason is not shown, since it could reveal a sensitive or ephemeral value)"
	}
	if index < 0 || index >= len(args) {
		return errors.New(text)
	}
	return function.NewArgError(index, errors.New(text))
}
