package flatmap_test

import (
	"fmt"
	"log"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/flatmap"
)

func ExampleFlatten() {
	flat, err := flatmap.Flatten(map[string]any{"on": true, "ports": []int{80, 443}, "tags": map[string]string{"team": "ops"}})
	fmt.Println(flat, err)
	// Output: map[on:true ports.#:2 ports.0:80 ports.1:443 tags.%:1 tags.team:ops] <nil>
}

func ExampleExpand() {
	flat := flatmap.Map{"rule.#": "2", "rule.1040.port": "443", "rule.~977.port": "22", "rule.~977.open": "true"}
	fmt.Println(flatmap.Expand(flat, "rule"))
	// Output: [map[open:true port:22] map[port:443]] <nil>
}

func ExampleReader_Read() {
	schema := cty.Object(map[string]cty.Type{"size": cty.Number, "tags": cty.Map(cty.String), "zones": cty.List(cty.String)})
	reader, err := flatmap.NewReader(schema, flatmap.Map{"tags.%": "1", "tags.example.com/role": "web", "zones.#": flatmap.Unknown})
	if err != nil {
		log.Fatal(err)
	}
	role, _ := reader.Read("tags", "example.com/role")
	size, _ := reader.Read("size")
	zones, _ := reader.Read("zones")
	fmt.Println(role.Value.AsString(), size.Exists, zones.Computed)
	// Output: web false true
}

func ExampleNewReader_layers() {
	changed := flatmap.Map{"users.#": "1", "users.90": "cy"}
	stored := flatmap.Map{"users.#": "2", "users.11": "ann", "users.42": "bob"}
	reader, err := flatmap.NewReader(cty.Object(map[string]cty.Type{"users": cty.Set(cty.String)}), changed, stored)
	if err != nil {
		log.Fatal(err)
	}
	users, _ := reader.Read("users")
	fmt.Printf("%#v\n", users.Value)
	// Output: cty.SetVal([]cty.Value{cty.StringVal("cy")})
}
