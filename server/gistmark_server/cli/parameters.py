"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Device = Annotated[
    Literal["auto", "cpu", "cuda"] | None,
    Option(help="Where models run. The default, auto, takes CUDA where there is one."),
]
DataDir = Annotated[Path | None, Option(metavar="DIR", help="The folder of the job store.")]
Models = Annotated[
    list[str] | None,
    Option("--model", metavar="NAME=DIR", help="Offer a model folder by name. Repeatable."),
]
Server = Annotated[
    str | None, Option(metavar="HOST:PORT", help="Use this server instead of starting one.")
]
Model = Annotated[str | None, Option(metavar="NAME|DIR", help="A model's name or folder.")]
Timeout = Annotated[
    float | None, Option(min=0, metavar="SECONDS", help="Give up on the job after this long.")
]
CommentColumns = Annotated[
    list[str] | None,
    Option("--text-column", metavar="NAME", help="A column of comments. Repeat to read several."),
]
TextColumn = Annotated[
    str | None, Option(metavar="NAME", help="The column of summaries, if it is not evident.")
]
Words = Annotated[
    int, Option(min=1, max=1_000, metavar="N", help="Add whole sentences until there are N words.")
]
Abstractive = Annotated[bool, Option("--abstractive", help="Reword the chosen sentences.")]
Language = Annotated[str, Option(metavar="CODE", help="Write in this language, such as de or fr.")]
