import { storageKey } from '../client/urls';
import type { ExerciseProps } from '../exercise/Workbench';

/** `<code-exercise>`: fetches the editor when it is asked for, and again after a reload. */
class CodeExercise extends HTMLElement {
  connectedCallback(): void {
    const props = JSON.parse(this.dataset.props ?? '') as ExerciseProps;
    const button = this.querySelector('button');
    const bench = this.querySelector<HTMLElement>('[data-part=bench]');
    if (!button || !bench) throw new Error('<code-exercise> needs a button and a bench.');
    const key = storageKey(`editing/${props.id}`);

    const open = async (focus: boolean) => {
      if (button.ariaDisabled) return;
      button.ariaDisabled = 'true';
      try {
        const { openWorkbench } = await import('../exercise/Workbench');
        await openWorkbench(bench, props, this.dataset.backend, focus);
        button.hidden = true;
      } catch {
        button.ariaDisabled = null;
        bench.textContent = 'The editor did not load. Refresh the page to try again.';
      }
    };
    button.disabled = false;
    button.addEventListener('click', () => void open(true));
    try {
      if (sessionStorage.getItem(key)) void open(false);
      button.addEventListener('click', () => sessionStorage.setItem(key, 'open'));
    } catch {
      // The workbench says that this browser keeps nothing.
    }
  }
}

customElements.define('code-exercise', CodeExercise);
