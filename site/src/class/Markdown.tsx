// A course's Markdown as elements. No HTML is ever parsed: a tag in the text shows as it was typed.
import { Lexer, type MarkedToken, type Token } from 'marked';
import type { ComponentChildren } from 'preact';
import { isWebUrl, sitePath } from '../client/urls';

function addressOf(href: string): string | null {
  if (/^\/[\w#?]/.test(href) || href === '/') return sitePath(href);
  return isWebUrl(href) || href.startsWith('mailto:') ? href : null;
}

function nodeOf(token: MarkedToken): ComponentChildren {
  const inner = 'tokens' in token && token.tokens ? nodesOf(token.tokens) : null;
  switch (token.type) {
    case 'paragraph':
      return <p>{inner}</p>;
    case 'heading':
      return (
        <p>
          <strong>{inner}</strong>
        </p>
      );
    case 'strong':
      return <strong>{inner}</strong>;
    case 'em':
      return <em>{inner}</em>;
    case 'blockquote':
      return <blockquote>{inner}</blockquote>;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'code':
      return <pre>{token.text}</pre>;
    case 'br':
      return <br />;
    case 'link':
    case 'image': {
      const href = addressOf(token.href);
      return href ? <a href={href}>{inner}</a> : token.raw;
    }
    case 'list': {
      const items = token.items.map(({ tokens }) => <li>{nodesOf(tokens)}</li>);
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case 'table':
      return (
        <table>
          <tr>
            {token.header.map(({ tokens }) => (
              <th scope="col">{nodesOf(tokens)}</th>
            ))}
          </tr>
          {token.rows.map((cells) => (
            <tr>
              {cells.map(({ tokens }) => (
                <td>{nodesOf(tokens)}</td>
              ))}
            </tr>
          ))}
        </table>
      );
    case 'text':
    case 'escape':
      return inner ?? token.text;
    case 'space':
    case 'def':
      return null;
    default:
      return token.raw;
  }
}

const nodesOf = (tokens: Token[]) => (tokens as MarkedToken[]).map(nodeOf);

export function Markdown({ text }: { text: string }) {
  return text.trim() ? <div class="rs-markdown">{nodesOf(Lexer.lex(text))}</div> : null;
}
