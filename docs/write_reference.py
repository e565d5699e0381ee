"""Write the API reference from the protos' comments. `make protos` runs this."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)

PROTOS = Path(__file__).parents[1] / "protos"
HEADING = """# API reference

Generated from [the protos](../protos/gistmark/v1) by `make protos`.
[API](api.md) explains jobs, limits and errors.
"""


def compiled() -> FileDescriptorSet:
    with tempfile.NamedTemporaryFile() as out:
        options = f"--proto_path={PROTOS}", "--include_source_info", f"-o{out.name}"
        files = sorted(PROTOS.rglob("*.proto"))
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *options, *files], check=True)
        return FileDescriptorSet.FromString(out.read())


def link(type_name: str) -> str:
    name = type_name.rpartition(".")[2]
    return f"[{name}](#{name.lower()})" if type_name.startswith(".gistmark") else name


def type_of(field: FieldDescriptorProto, message: DescriptorProto) -> str:
    for entry in message.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{entry.name}"):
            return f"map of {type_of(entry.field[1], entry)}"
    name = link(field.type_name) or field.Type.Name(field.type).removeprefix("TYPE_").lower()
    if field.proto3_optional:
        return f"optional {name}"
    if field.HasField("oneof_index"):
        return f"{name}, as the `{message.oneof_decl[field.oneof_index].name}`"
    return f"list of {name}" if field.label == field.LABEL_REPEATED else name


def sections(file: FileDescriptorProto) -> Iterator[tuple[bool, str]]:
    """Yield whether each is a message or an enum, and its text."""
    comments = {
        tuple(place.path): " ".join(place.leading_comments.split())
        for place in file.source_code_info.location
    }

    def section(name: str, path: tuple[int, int], header: str, rows: list[str]) -> str:
        # In every kind of declaration, the members are field 2.
        lines = [f"| {row} | {comments[*path, 2, n]} |" for n, row in enumerate(rows)]
        table = [f"| {header} | |", "|---" * (header.count("|") + 2) + "|", *lines] if rows else []
        return "\n".join([f"### {name}\n\n{comments[path]}\n", *table]).strip()

    for n, service in enumerate(file.service):
        rows = [
            f"`{m.name}` | {link(m.input_type)} | {'stream of ' * m.server_streaming}"
            + link(m.output_type)
            for m in service.method
        ]
        path = file.SERVICE_FIELD_NUMBER, n
        yield False, section(service.name, path, "Method | Request | Response", rows)
    for n, message in enumerate(file.message_type):
        rows = [f"`{field.name}` | {type_of(field, message)}" for field in message.field]
        yield True, section(message.name, (file.MESSAGE_TYPE_FIELD_NUMBER, n), "Field | Type", rows)
    for n, enum in enumerate(file.enum_type):
        rows = [f"`{value.name}`" for value in enum.value]
        yield True, section(enum.name, (file.ENUM_TYPE_FIELD_NUMBER, n), "Value", rows)


if __name__ == "__main__":
    found = sorted(each for file in compiled().file for each in sections(file))
    services, types = ([text for is_type, text in found if is_type == want] for want in (0, 1))
    page = "\n\n".join([HEADING.strip(), "## Services", *services, "## Messages", *types])
    Path(sys.argv[1]).write_text(page + "\n", encoding="utf-8")
