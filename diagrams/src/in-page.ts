// Runs in the browser: Excalidraw needs a DOM, a canvas and font loading.
import { exportToSvg, loadFromBlob } from '@excalidraw/excalidraw';
import type { ExcalidrawElement } from '@excalidraw/excalidraw/element/types';

const PADDING_PX = 6;

export interface Opened {
  /** As the editor holds them, after it has repaired or dropped whatever was wrong. */
  elements: readonly ExcalidrawElement[];
  svg: string;
}

/** Loads a file as the editor's Open command does, and exports it. */
export async function open(drawing: string): Promise<Opened> {
  const { elements, appState, files } = await loadFromBlob(new Blob([drawing]), null, null);
  const svg: SVGSVGElement = await exportToSvg({
    elements,
    files,
    // The page supplies the background, and the dark theme.
    appState: { ...appState, exportBackground: false, exportWithDarkMode: false },
    exportPadding: PADDING_PX,
  });
  return { elements, svg: `${new XMLSerializer().serializeToString(svg)}\n` };
}
