// The pages' `<Predict>` boxes as a list, for the projector. Its words come from here alone.
import { createHash } from 'node:crypto';
import { runInNewContext } from 'node:vm';
import { mdxToMdast, type MdastNode } from 'satteri';
import type { Question } from '../class/question';

/** The backend counts choices 0 to 15. */
export const MAX_OPTIONS = 16;
const ID_DIGITS = 16;

export interface PredictProps {
  question: string;
  /** Text, in which `backticks` mark code, as they do in the question. */
  options: string[];
  /** The index of the right option, from 0. */
  answer: number;
  lab?: string;
  preset?: string;
  claim?: string;
}

/** Moving a question keeps its id. Rewording it makes a new one, as old votes would mislead. */
export function questionId({
  question,
  options,
}: Pick<PredictProps, 'question' | 'options'>): string {
  const hash = createHash('sha256').update(JSON.stringify([question, options]));
  return `q-${hash.digest('hex').slice(0, ID_DIGITS)}`;
}

function literal(source: string): unknown {
  try {
    return structuredClone(runInNewContext(`(${source})`));
  } catch (cause) {
    throw new Error(`A <Predict> takes plain values, which {${source}} is not.`, { cause });
  }
}

function predictionsIn(node: MdastNode): PredictProps[] {
  const isJsx = node.type === 'mdxJsxFlowElement' || node.type === 'mdxJsxTextElement';
  if (isJsx && node.name === 'Predict') {
    const props = node.attributes.map((each) => {
      if (!('name' in each)) throw new Error('A <Predict> takes plain values, and no {...spread}.');
      const { name, value } = each;
      return [name, value && typeof value === 'object' ? literal(value.value) : value];
    });
    return [Object.fromEntries(props) as PredictProps];
  }
  const children: MdastNode[] = 'children' in node ? node.children : [];
  return children.flatMap(predictionsIn);
}

/** A page's questions, in its order. `<Predict>` itself checks their values. */
export function questionsOf(mdx: string, page: Question['page']): Question[] {
  return predictionsIn(mdxToMdast(mdx)).map(({ question, ...rest }) => ({
    id: questionId({ question, options: rest.options }),
    text: question,
    page,
    ...rest,
  }));
}
