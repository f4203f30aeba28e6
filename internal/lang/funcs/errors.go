package funcs

import (
	"errors"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/loam/loam/internal/lang/redact"
)

// A refusal is an error whose text holds nothing of any argument that could be secret.
type refusal struct {
	index int // of the argument at fault, or wholeCall
	text  string
}

const wholeCall = -1

func refuse(index int, text string) error { return refusal{index, text} }

func (r refusal) Error() string { return r.text }

func conversionError(index int, arg cty.Value, want cty.Type, err error) error {
	return refuse(index, redact.Error(err, "the value cannot be converted to "+want.FriendlyNameForConstraint(), arg).Error())
}

// presentable returns the error that a user may see. If any argument is secret, only a refusal keeps its text.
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
		if !redact.IsSecret(args[0]) && redact.IsSecret(args[1]) {
			err = refuse(index, mistake.outline)
		}
	}
	if safe, ok := errors.AsType[refusal](err); ok {
		index, text = safe.index, safe.text
	} else {
		text = redact.Error(errors.New(text), "the function cannot use what it was given", args...).Error()
	}
	if index < 0 || index >= len(args) {
		return errors.New(text)
	}
	return function.NewArgError(index, errors.New(text))
}
