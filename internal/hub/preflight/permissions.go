package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
)

const concurrentReviews = 16

type permissionCheck struct {
	reviews authorizationclient.SelfSubjectAccessReviewInterface
	grants  []grant
	// unconfirmed are the permissions that no review has allowed yet. Only those are asked about again.
	unconfirmed sets.Set[permission]
}

func newPermissionCheck(
	reviews authorizationclient.SelfSubjectAccessReviewInterface, install Install,
) (*permissionCheck, error) {
	grants, err := grantsFor(install)
	if err != nil {
		return nil, err
	}
	c := &permissionCheck{reviews: reviews, grants: grants, unconfirmed: sets.New[permission]()}
	for _, g := range grants {
		c.unconfirmed.Insert(g.permissions...)
	}
	return c, nil
}

// look returns a line for each permission that stops the operator, and the Roles whose absence does not.
func (c *permissionCheck) look(ctx context.Context) (missing, missingRoles []string, err error) {
	if err := c.review(ctx); err != nil {
		return nil, nil, err
	}
	for _, g := range c.grants {
		denied := c.denied(g)
		switch {
		case len(denied) == 0:
		case !c.isWhollyMissing(g):
			missing = append(missing, describe(g, denied)...)
		case c.servesAnother(g):
			// Its namespace may have been deleted, which must hold up no other.
			missingRoles = append(missingRoles, g.String())
		default:
			missing = append(missing, fmt.Sprintf("- The %s is missing, or is not bound to the operator's account.", g))
		}
	}
	return missing, missingRoles, nil
}

// review asks about every unconfirmed permission, and keeps the answers even if some requests fail.
func (c *permissionCheck) review(ctx context.Context) error {
	asked := c.unconfirmed.UnsortedList()
	allowed := make([]bool, len(asked))
	var failures atomic.Int32
	var group errgroup.Group
	group.SetLimit(concurrentReviews)
	for i, p := range asked {
		if failures.Load() >= concurrentReviews {
			break // The hub is down, and each further request could take its whole timeout.
		}
		group.Go(func() (err error) {
			allowed[i], err = c.isAllowed(ctx, p)
			if err != nil {
				failures.Add(1)
			}
			return err
		})
	}
	err := group.Wait()
	for i, p := range asked {
		if allowed[i] {
			c.unconfirmed.Delete(p)
		}
	}
	return err
}

func (c *permissionCheck) isAllowed(ctx context.Context, p permission) (bool, error) {
	resource, subresource, _ := strings.Cut(p.resource, "/")
	question := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace:   p.namespace,
			Group:       p.group,
			Resource:    resource,
			Subresource: subresource,
			Name:        p.name,
			Verb:        p.verb,
		},
	}}
	answer, err := c.reviews.Create(ctx, question, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("asking whether the operator may %s %s: %w", p.verb, p.object(), err)
	}
	return answer.Status.Allowed, nil
}

func (c *permissionCheck) denied(g grant) []permission {
	return slices.DeleteFunc(slices.Clone(g.permissions), func(p permission) bool { return !c.unconfirmed.Has(p) })
}

// isWhollyMissing reports whether the operator has nothing of a grant, but for what its other roles give too.
func (c *permissionCheck) isWhollyMissing(g grant) bool {
	for _, p := range g.permissions {
		shared := slices.ContainsFunc(c.grants, func(other grant) bool { return other.role != g.role && other.covers(p) })
		if !shared && !c.unconfirmed.Has(p) {
			return false
		}
	}
	return true
}

// servesAnother reports whether the operator has a grant's role in some other namespace.
func (c *permissionCheck) servesAnother(g grant) bool {
	return slices.ContainsFunc(c.grants, func(other grant) bool {
		return other.role == g.role && !c.isWhollyMissing(other)
	})
}

// describe returns a line for each object, with the verbs that are denied on it.
func describe(g grant, denied []permission) (lines []string) {
	verbs := map[string][]string{}
	for _, p := range denied {
		verbs[p.object()] = append(verbs[p.object()], p.verb)
	}
	for _, object := range slices.Sorted(maps.Keys(verbs)) {
		lines = append(lines, fmt.Sprintf("- The %s lacks %s on %s.", g, strings.Join(verbs[object], ", "), object))
	}
	return lines
}
