PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PROTOS_OUT ?= clients/python
REFERENCE_OUT ?= docs/reference.md

export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/bin:$(PATH)

.PHONY: setup demo test soak lint bench protos typescript-protos

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/gistmark score examples/class.csv --source examples/reading.txt

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

soak: $(INSTALLED)
	SOAK_ITEMS=50000 $(BIN)/pytest tests/faults/test_soak.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# DATA, REVIEWS and SECTIONS name real texts to time, not generated ones. ONLY picks parts.
bench: $(INSTALLED)
	$(BIN)/python -m tests.benchmarks $(if $(DATA),--data '$(DATA)') \
		$(if $(REVIEWS),--reviews '$(REVIEWS)') $(if $(SECTIONS),--sections '$(SECTIONS)') $(ONLY)

protos: $(INSTALLED)
	$(BIN)/python -m grpc_tools.protoc --proto_path=protos \
		--python_out=$(PROTOS_OUT) --grpc_python_out=$(PROTOS_OUT) \
		--mypy_out=quiet:$(PROTOS_OUT) --mypy_grpc_out=quiet:$(PROTOS_OUT) \
		protos/gistmark/v1/*.proto
	$(BIN)/python docs/write_reference.py $(REFERENCE_OUT)

# It follows `make protos`, and needs npm and buf.
typescript-protos:
	cd clients/typescript && npm ci && npm run generate
