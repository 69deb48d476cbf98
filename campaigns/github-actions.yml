# Fuzzes the llc of each pull request on a runner with a GPU. Copy it into .github/workflows/ of an LLVM fork.
# The job fails on a new finding, and also if the GPU or ptxas is missing, where a run would test less.
name: warpsmith

on:
  pull_request:
    paths: ["llvm/lib/Target/NVPTX/**"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: [self-hosted, linux]  # One with a GPU. Never let strangers' pull requests run on it.
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - name: Install Warpsmith
        env:
          WARPSMITH_URL: ${{ vars.WARPSMITH_URL }}  # A repository variable: where to clone it from.
        run: |
          python3 -m venv .venv
          .venv/bin/pip install "warpsmith[cuda13] @ git+$WARPSMITH_URL"
      - name: Build llc and opt
        run: |
          cmake -S llvm -B build -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON -DLLVM_TARGETS_TO_BUILD=NVPTX
          cmake --build build --parallel "$(nproc)" --target llc opt
      - name: Fuzz
        run: .venv/bin/warpsmith run --compiler build --time 15m --require gpu,ptxas --out findings --junit junit.xml
      - name: Write the report
        if: ${{ !cancelled() }}
        run: .venv/bin/warpsmith report findings
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: warpsmith
          path: |
            findings
            junit.xml
