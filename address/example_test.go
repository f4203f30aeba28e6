package address_test

import (
	"fmt"
	"log"

	"github.com/loam/loam/address"
)

func ExampleParseInstance() {
	instance, err := address.ParseInstance(`module.site["eu"].aws_instance.web[2]`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(instance.Module, instance.Type, instance.Name, instance.Key)
	fmt.Println(instance.Config())
	// Output:
	// module.site["eu"] aws_instance web [2]
	// module.site.aws_instance.web
}

func ExampleParseTarget_oldSpellings() {
	for _, text := range []string{"data.aws_ami.base.0", "module.a.module.b.aws_instance.web.tainted[1]"} {
		target, err := address.ParseTarget(text)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(target, "is in", target.Instance())
	}
	// Output:
	// data.aws_ami.base.0 is in data.aws_ami.base[0]
	// module.a.module.b.aws_instance.web.tainted[1] is in module.a.module.b.aws_instance.web[1]
}

func ExampleTarget_Covers() {
	site, _ := address.ParseTarget("module.site")
	inside, _ := address.ParseInstance(`module.site["eu"].aws_instance.web[0]`)
	outside, _ := address.ParseInstance("module.sites.aws_instance.web")
	fmt.Println(site.Covers(inside), site.Covers(outside))
	// Output: true false
}

func ExampleParseProviderInstance() {
	provider, _ := address.ParseProviderInstance("module.site.provider.aws.west")
	fmt.Println(provider)
	// Output: module.site.provider["registry.opentofu.org/hashicorp/aws"].west
}
