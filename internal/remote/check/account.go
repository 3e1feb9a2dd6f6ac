package check

import (
	"time"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// Everywhere stands for the whole cluster in a list of namespaces.
const Everywhere = "*"

// Account is a service account for Argo CD on a fleet cluster.
type Account struct {
	Namespace, Name string
	// Owner is the FleetCluster, as namespace/name. Objects that are not annotated with it are never altered or deleted.
	Owner string
	// Grants are the namespaces where the account may do anything, or only Everywhere.
	Grants []string
	// FormerGrants are where it may have had a role before. They stand in for the list on an account that was deleted.
	FormerGrants  []string
	TokenLifetime time.Duration
}

// Issued reports whether token is one of this account's, by what it says of itself.
func (a Account) Issued(token string) bool {
	claims, _ := connection.ParseJWT(token)
	return claims.Subject == "system:serviceaccount:"+a.Namespace+":"+a.Name
}

// RenewAt returns when half of a token's lifetime, as the server granted it, has passed.
func RenewAt(token string) time.Time {
	validity := connection.Credential{Token: token}.Validity()
	return validity.From.Add(validity.Until.Sub(validity.From) / 2)
}

// AccountSetup keeps an account and its roles as described, and its token fresh.
type AccountSetup struct {
	Source  connection.Connection
	Account Account
	// Token is the account's token that Argo CD holds, if any. It is kept for as long as it is good.
	Token string
}

// Subject implements Request. It leaves out the source's credential, so that a new one causes no work.
func (s AccountSetup) Subject() Subject {
	s.Source.Credential = connection.Credential{}
	s.Token = ""
	s.Account.FormerGrants = nil
	s.Account.TokenLifetime = 0
	return subjectOf(s)
}

// SetupResult is the outcome of an AccountSetup. A token can come with an error, if only a role failed.
type SetupResult struct {
	Token string
	// Err has a reason of the Ready condition.
	Err error
	// Unreachable is whether Err is the lack of an answer.
	Unreachable bool
	// Refused is the account, if the cluster does not let the source make it.
	Refused v1alpha1.ServiceAccountReference
}

// AccountRemoval deletes accounts and their roles, and tries again for as long as that could succeed.
type AccountRemoval struct {
	Source   connection.Connection
	Accounts []Account
}

// Subject implements Request.
func (r AccountRemoval) Subject() Subject {
	names := []string{r.Source.Server}
	for _, account := range r.Accounts {
		names = append(names, account.Namespace+"/"+account.Name)
	}
	return subjectOf(names)
}

// RemovalResult is the outcome of an AccountRemoval.
type RemovalResult struct {
	// Err is why something may be left on the cluster.
	Err error
	// Final is whether another attempt is of no use.
	Final bool
	// Attempts counts all that have failed, and Unanswered the last of them that did not reach the cluster.
	Attempts, Unanswered int
}
