# Dependabot would move each line of requirements/ alone, but the pins must be resolved together.
# So this runs scripts/pin, and proposes the result.
name: Update pins

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: update-pins

jobs:
  # Resolving can run a package's build code, so this job cannot write to the repository.
  resolve:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      changed: ${{ steps.compare.outputs.changed }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: pipx install uv
      - run: scripts/pin --upgrade
      - run: scripts/check-platforms
      - id: compare
        run: git diff --quiet requirements || echo changed=true >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v6
        with:
          name: pins
          path: requirements/*.txt

  propose:
    needs: resolve
    if: needs.resolve.outputs.changed
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          name: pins
          path: requirements
      - env:
          GH_TOKEN: ${{ github.token }}
          RUN: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
        run: |
          git switch --create update-pins
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --all --message 'Update the pinned packages'
          git push --force origin update-pins
          body="Made by scripts/pin --upgrade, and tested in $RUN"
          if [ -n "$(gh pr list --head update-pins --json number --jq '.[].number')" ]; then
            gh pr edit update-pins --body "$body"
          else
            gh pr create --head update-pins --title 'Update the pinned packages' --body "$body"
          fi

  # A pull request that a workflow opens does not start CI by itself.
  check:
    needs: propose
    permissions:
      contents: read
    uses: ./.github/workflows/ci.yml
    with:
      ref: update-pins
