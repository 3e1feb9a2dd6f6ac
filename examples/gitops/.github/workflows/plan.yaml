# Says what a pull request would do to clusters and workloads. It needs no access to the hub.
name: Plan
on: pull_request

permissions:
  contents: read
  pull-requests: write # for the comment; GitHub withholds it from forks

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
    - uses: actions/checkout@v5
      with:
        path: after
        fetch-depth: 0 # the base branch is the merge commit's first parent, and its history tells the snapshot's age
        persist-credentials: false

    - uses: actions/setup-go@v6
      with:
        go-version: '1.26'
        cache: false

    - name: Install fleetcluster
      run: |
        git clone --depth 1 --branch main https://git.example.com/fleetcluster.git "$RUNNER_TEMP/fleetcluster"
        go -C "$RUNNER_TEMP/fleetcluster" install .

    - name: Plan
      env:
        REPO_URL: https://git.example.com/platform.git # as Git generators spell it
      run: |
        git -C after worktree add --detach ../before HEAD^1
        for tree in before after; do
          mkdir "$tree.rendered"
          kubectl kustomize "$tree" > "$tree.rendered/root.yaml"
          # Its clusters stay on the hub when its Application leaves kustomization.yaml, so it counts either way.
          if [ -d "$tree/discovered" ]; then
            helm template "$tree/discovered" > "$tree.rendered/discovered.yaml"
          fi
        done

        # The snapshot is the base branch's, so that a pull request cannot blind its own check.
        hub=(--allow-in-cluster fleet) # until there is one: the operator's flags, as in apps/fleetcluster.yaml
        if [ -e before/snapshot.yaml ]; then
          hub=(--snapshot before/snapshot.yaml)
        fi

        code=0
        fleetcluster plan "${hub[@]}" --base before.rendered -f after.rendered -o markdown \
          --base-repo "$REPO_URL=before" --repo "$REPO_URL=after" > plan.md || code=$?
        cat plan.md >> "$GITHUB_STEP_SUMMARY"

        # 0 is no change, and 2 a change that removes nothing. Anything else, 5 included, needs a person to look.
        [ "$code" = 0 ] || [ "$code" = 2 ] || exit "$code"
        if [ ! -s plan.md ]; then
          echo "::error::fleetcluster printed no plan" # Go's runtime exits with 2 when it cannot start
          exit 1
        fi
        if [ -e before/snapshot.yaml ] && [ ! -s after/snapshot.yaml ]; then
          echo "::error::without snapshot.yaml, later plans do not see the whole fleet; write it again"
          exit 1
        fi

    - name: Comment
      if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
      env:
        GH_TOKEN: ${{ github.token }}
        GH_REPO: ${{ github.repository }}
        NUMBER: ${{ github.event.pull_request.number }}
      run: |
        [ ! -s plan.md ] || gh pr comment "$NUMBER" --body-file plan.md --edit-last --create-if-none
