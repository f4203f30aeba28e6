package azure

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/loam/loam/internal/storage/store/remote"
)

// cloud is where one of Azure's clouds has its services.
type cloud struct {
	login, manager, audience string
	storage                  string // what a storage account's host ends in
	private                  bool   // Microsoft's directory of login hosts does not know it
}

func knownCloud(name string) (cloud, bool) {
	switch strings.ToLower(name) {
	case "", "public", "global", "azurepubliccloud", "azurecloud":
		return cloud{login: "https://login.microsoftonline.com/", manager: "https://management.azure.com", storage: "core.windows.net"}, true
	case "usgovernment", "usgovernmentl4", "usgovernmentl5", "dod", "azureusgovernment", "azureusgovernmentcloud":
		return cloud{
			login: "https://login.microsoftonline.us/", manager: "https://management.usgovcloudapi.net", storage: "core.usgovcloudapi.net",
		}, true
	case "china", "azurechinacloud":
		return cloud{
			login: "https://login.chinacloudapi.cn/", manager: "https://management.chinacloudapi.cn", storage: "core.chinacloudapi.cn",
		}, true
	}
	return cloud{}, false
}

func (s *service) findCloud(ctx context.Context) (cloud, error) {
	found, known := knownCloud(s.Environment)
	if s.MetadataHost == "" && known {
		found.manager = cmp.Or(s.Manager, found.manager)
		return found, nil
	}
	host := cmp.Or(s.MetadataHost, remote.Host(s.Manager))
	var described struct {
		ResourceManager string
		Authentication  struct {
			LoginEndpoint string
			Audiences     []string
		}
		Suffixes struct{ Storage string }
	}
	err := s.ask(ctx, http.MethodGet, "https://"+host+"/metadata/endpoints?api-version=2022-09-01", nil, &described)
	if err == nil && described.Suffixes.Storage == "" {
		err = errors.New("it names no storage service")
	}
	if err != nil {
		return found, fmt.Errorf("cannot read the cloud's description from %s: %w", host, err)
	}
	return cloud{
		login: described.Authentication.LoginEndpoint, manager: cmp.Or(s.Manager, described.ResourceManager, "https://"+host),
		audience: cmp.Or(described.Authentication.Audiences...), storage: described.Suffixes.Storage, private: true,
	}, nil
}

// ask makes a request that the SDK has no client for here, with the SDK's retries, and decodes its JSON.
func (s *service) ask(ctx context.Context, method, address string, sign policy.Policy, into any) error {
	request, err := runtime.NewRequest(ctx, method, address)
	if err != nil {
		return errors.New("its address is no URL")
	}
	options := s.clientOptions()
	if sign != nil {
		options.PerRetryPolicies = []policy.Policy{sign}
	}
	response, err := runtime.NewPipeline("loam", "", runtime.PipelineOptions{}, &options).Do(request)
	if err != nil {
		return classify(err)
	}
	if response.StatusCode != http.StatusOK {
		return classify(runtime.NewResponseError(response))
	}
	body, err := runtime.Payload(response)
	if err == nil && json.Unmarshal(body, into) != nil {
		return errors.New("the answer is not the JSON that was expected")
	}
	return err
}

// askManager asks Azure Resource Manager about the storage account.
func (s *service) askManager(
	ctx context.Context, where cloud, identity func() (azcore.TokenCredential, error), method, action string, into any,
) error {
	credential, err := identity()
	if err != nil {
		return err
	}
	if s.Subscription == "" && s.usesCLI() {
		// Without it, the argument is asked for.
		chosen, _ := s.around.Env.Command(ctx, "az", "account", "show", "--query", "id", "--output", "tsv").Output()
		s.Subscription = string(bytes.TrimSpace(chosen))
	}
	if s.Subscription == "" {
		return errors.New("subscription_id is required")
	}
	address := fmt.Sprintf("%s/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Storage/storageAccounts/%s%s?api-version=2023-01-01",
		strings.TrimSuffix(where.manager, "/"), url.PathEscape(s.Subscription), url.PathEscape(s.Group), url.PathEscape(s.Account), action)
	scope := strings.TrimSuffix(cmp.Or(where.audience, where.manager), "/") + "/.default"
	return s.ask(ctx, method, address, runtime.NewBearerTokenPolicy(credential, []string{scope}, nil), into)
}

// classify marks a lack of permission, and keeps a request's address, which may hold a token, out of the message.
func classify(err error) error {
	if withURL, _ := errors.AsType[*url.Error](err); withURL != nil {
		return fmt.Errorf("cannot reach %s: %w", remote.Host(withURL.URL), withURL.Err)
	}
	answered, _ := errors.AsType[*azcore.ResponseError](err)
	if answered == nil {
		return err
	}
	err = fmt.Errorf("the answer from Azure was %d %s", answered.StatusCode, cmp.Or(answered.ErrorCode, http.StatusText(answered.StatusCode)))
	if answered.StatusCode == http.StatusForbidden {
		return fmt.Errorf("%w: %w", remote.ErrForbidden, err)
	}
	return err
}
