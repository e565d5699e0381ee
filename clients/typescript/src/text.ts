interface Range {
  start: number;
  end: number;
}

/** A text that spans point into. Spans count code points, and strings count UTF-16 units. */
export class Text {
  readonly #offsets = [0];

  constructor(readonly text: string) {
    let offset = 0;
    for (const character of text) this.#offsets.push((offset += character.length));
  }

  /** The same stretch, as indexes of the string. */
  range(span: Range): Range {
    const [start, end] = [this.#offsets[span.start], this.#offsets[span.end]];
    if (start === undefined || end === undefined) throw new RangeError("The span is not of this text.");
    return { start, end };
  }

  slice(span: Range): string {
    const { start, end } = this.range(span);
    return this.text.slice(start, end);
  }
}
