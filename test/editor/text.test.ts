import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { copyOf, edit, FILES, textIn } from '../support/dumps';
import { eventually } from '../support/workbench';
import { hoverAt, positionOf, run, uriIn, window, workspace } from './editor';

const open = async (pattern: RegExp, folder?: string) =>
  (await vscode.window.showTextDocument(uriIn(pattern, folder))).document;

describe('the text of a dump', () => {
  it('gets its language by name', async () => {
    const languages = [];
    for (const pattern of [FILES.assignment, FILES.liveRange, FILES.hlo, /thunk_sequence\.txt$/])
      languages.push((await open(pattern)).languageId);
    assert.deepEqual(languages, ['xla-buffer-assignment', 'xla-buffer-assignment', 'xla-hlo', 'xla-thunks']);
  });

  it('explains an offset, an allocation, a name in a sibling and a thunk on hover', async () => {
    const document = await open(FILES.assignment);
    await eventually(async () =>
      assert.match(
        await hoverAt(document, 'offset=169869312'),
        /81 MiB \(84,934,656 bytes\)[^]*0xa200000[^]*temp arena/,
      ),
    );
    assert.match(await hoverAt(document, 'preallocated-temp'), /Most bytes live[^]*Slack/);
    assert.match(await hoverAt(await open(FILES.liveRange), 'fft.11.0{}:'), /step 13 \(fft\.11\.0\) to step 19/);
    assert.match(await hoverAt(await open(/thunk_sequence\.txt$/), 'kFft'), /Writes.*allocation 141/);
  });

  it('has definitions, references, an outline, folding and a lens', async () => {
    const document = await open(FILES.assignment);
    const position = positionOf(document, 'fft.11.0');
    const [definition] = await run<vscode.Location[]>('vscode.executeDefinitionProvider', document.uri, position);
    assert.match(
      (await vscode.workspace.openTextDocument(definition.uri)).lineAt(definition.range.start).text,
      /%fft\.11\.0 = /,
    );
    const references = await run<vscode.Location[]>('vscode.executeReferenceProvider', document.uri, position);
    assert.equal(new Set(references.map(({ uri }) => uri.path)).size, 5);
    const symbols = await run<vscode.DocumentSymbol[]>('vscode.executeDocumentSymbolProvider', document.uri);
    assert.deepEqual([symbols.at(-1)!.name, symbols.at(-1)!.children.length], ['allocation 141', 30]);
    const folds = await run<vscode.FoldingRange[]>('vscode.executeFoldingRangeProvider', document.uri);
    assert.equal(folds.at(-1)!.end - folds.at(-1)!.start, 30);
    const lenses = await run<vscode.CodeLens[]>('vscode.executeCodeLensProvider', document.uri);
    assert.deepEqual(
      lenses.map(({ command }) => command!.title),
      ['243 MiB with 81 MiB of slack (33%)', 'Repack'],
    );
  });

  it('shows a cut as a diagnostic', async () => {
    const { uri } = await open(
      FILES.assignment,
      edit(copyOf(workspace('jax0.10-gpu-control_flow')), FILES.assignment, (text) => text.slice(0, -30)),
    );
    await eventually(() => assert.match(vscode.languages.getDiagnostics(uri)[0].message, /cut off/));
  });

  it('works when pasted into a new editor', async () => {
    const { uri } = (
      await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'plaintext' }))
    ).document;
    await vscode.window.activeTextEditor!.edit((builder) =>
      builder.insert(new vscode.Position(0, 0), textIn(workspace('jax0.4.38-cpu-feeds'), FILES.assignment)),
    );
    const document = await vscode.workspace.openTextDocument(uri);
    await eventually(async () => assert.match(await hoverAt(document, 'preallocated-temp'), /Slack/));
    const plan = await run<{ conservative: boolean }>('xlaMemory.repack');
    assert.equal(plan.conservative, true);
    await (await window()).view.getByText('The result is conservative').waitFor();
    await vscode.window.showTextDocument(document);
  });

  it('stays text in a hover, whatever an op name holds', async () => {
    const hostile = '[run](command:workbench.action.quit) <img src=x> **b** https://example.com `c`';
    const folder = edit(copyOf(workspace('jax0.10-gpu-control_flow'), /\.txt$/), FILES.hlo, (text) =>
      text.replace(/op_name="[^"]*"/g, `op_name="${hostile}"`),
    );
    const document = await open(FILES.assignment, folder);
    const position = positionOf(document, 'fft.0.0');
    vscode.window.activeTextEditor!.selection = new vscode.Selection(position, position);
    vscode.window.activeTextEditor!.revealRange(new vscode.Range(position, position));
    await run('editor.action.showHover');
    const hover = (await window()).page.locator('.monaco-hover', { hasText: hostile });
    await hover.waitFor({ state: 'attached' });
    assert.equal(await hover.locator('a, img, code, strong').count(), 0);
  });

  it('shows on the Python lines what they hold at the peak, unless that is turned off', async () => {
    await open(FILES.assignment);
    const { document } = await vscode.window.showTextDocument(uriIn(/models\.py/), {
      preview: false,
      viewColumn: vscode.ViewColumn.Beside,
    });
    const hints = async () =>
      (
        await run<vscode.InlayHint[]>('vscode.executeInlayHintProvider', document.uri, new vscode.Range(0, 0, 999, 0))
      ).map(({ position, label }) => `${document.lineAt(position).text.trim()} ${label}`);
    await eventually(async () =>
      assert.equal((await hints())[0], 'field = jnp.fft.fft(field, axis=axis) ← 162 MiB at peak'),
    );
    const settings = vscode.workspace.getConfiguration('xlaMemory');
    await settings.update('sourceHints', false, true);
    assert.deepEqual(await hints(), []);
    await settings.update('sourceHints', undefined, true);
  });
});
