// CodeMirror, set up for C++ in the site's colours. Tab is left to the browser, so it never traps.
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { cpp } from '@codemirror/lang-cpp';
import {
  HighlightStyle,
  bracketMatching,
  indentOnInput,
  syntaxHighlighting,
} from '@codemirror/language';
import { lintGutter, lintKeymap, setDiagnostics } from '@codemirror/lint';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import type { CompilerNote } from '../client/types';

const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.processingInstruction], color: 'var(--sl-color-text-accent)' },
  { tag: tags.comment, color: 'var(--rs-muted)' },
  { tag: [tags.string, tags.number, tags.bool, tags.null], color: 'var(--rs-warn)' },
]);

interface Options {
  text: string;
  label: string;
  describedBy: string;
  onChange(text: string): void;
  onCheck(): void;
}

export class Editor {
  readonly #view: EditorView;

  constructor(parent: HTMLElement, options: Options) {
    const check = () => (options.onCheck(), true);
    this.#view = new EditorView({
      parent,
      doc: options.text,
      extensions: [
        [lineNumbers(), lintGutter(), history(), EditorView.lineWrapping],
        [cpp(), syntaxHighlighting(COLOURS), bracketMatching(), indentOnInput()],
        keymap.of([{ key: 'Mod-Enter', run: check }, ...defaultKeymap]),
        keymap.of([...historyKeymap, ...lintKeymap]),
        EditorView.contentAttributes.of({
          'aria-label': options.label,
          'aria-describedby': options.describedBy,
          tabindex: '0',
        }),
        EditorView.updateListener.of(({ docChanged }) => docChanged && options.onChange(this.text)),
      ],
    });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** As an edit, so that Undo brings the old text back. */
  set text(insert: string) {
    if (insert === this.text) return;
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert } });
  }

  mark(notes: CompilerNote[]): void {
    const { state } = this.#view;
    const marks = notes.map((note) => ({ ...note, ...this.#place(note) }));
    this.#view.dispatch(setDiagnostics(state, marks));
  }

  focus(note?: CompilerNote): void {
    if (note) {
      this.#view.dispatch({ selection: { anchor: this.#place(note).from }, scrollIntoView: true });
    }
    this.#view.focus();
  }

  /** A `#line` directive can make the compiler name any line. */
  #place({ line: number, column }: CompilerNote): { from: number; to: number } {
    const { state } = this.#view;
    const line = state.doc.line(Math.max(1, Math.min(number, state.doc.lines)));
    const from = Math.min(line.from + Math.max(column - 1, 0), line.to);
    return { from, to: state.wordAt(from)?.to ?? Math.min(from + 1, line.to) };
  }
}
