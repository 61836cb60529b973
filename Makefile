# The development environment pins the version of torch; TORCH=torch lifts the pin.
# The pin does not choose a build. On Linux, PyPI's torch comes with several gigabytes of CUDA
# libraries. For the CPU build: PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu make install
TORCH ?= torch==2.13.0
PYTHON ?= python3
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool) 2>/dev/null)))
BIN := .venv/bin

.PHONY: install demo test lint wheel-test gpu-check clean

install: .venv/.installed

$(BIN)/python:
ifneq ($(CONDA),)
	"$(CONDA)" create --yes --quiet --prefix "$(CURDIR)/.venv" --override-channels -c conda-forge \
		python=3.11 pip spot
else
	$(PYTHON) -m venv .venv
	@echo "No conda found, so no Spot: it would add --checker spot, --labels spot and a stronger solver for large LTL formulas."
endif

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable ".[dev]"
	touch $@

# A model that is right on most formulas makes `solve` exit with 3, and `verify` with 1.
demo: install
	$(BIN)/ltlkit generate prop --aps 5 --count 30000 --out out/demo/data --overwrite
	$(BIN)/ltlkit train examples/demo.yaml --out out/demo/run --overwrite
	$(BIN)/ltlkit generate prop --aps 6..10 --count 2000 --out out/demo/unseen --overwrite
	$(BIN)/ltlkit solve out/demo/unseen/test.txt --model out/demo/run --engine model --renamings 4 \
		--out out/demo/predictions.jsonl --overwrite >out/demo/answers.txt || [ $$? = 3 ]
	$(BIN)/ltlkit verify out/demo/predictions.jsonl >out/demo/report.txt || [ $$? = 1 ]
	@echo; echo "Trained on 5 propositions, and tested on 6 to 10 (details in out/demo/report.txt):"
	@tail -n 3 out/demo/report.txt

test: lint
	$(BIN)/python -m pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel-test: $(BIN)/python
	TORCH="$(TORCH)" bash tests/installed.sh

# It installs nothing, and so also runs on a host without a network. For its flags: FLAGS=--help
gpu-check:
	$(firstword $(wildcard $(BIN)/python) $(PYTHON)) benchmarks/gpu_check.py $(FLAGS)

clean:
	rm -rf .venv out dist .mypy_cache .pytest_cache .ruff_cache
