// Quick enough for the editor's own thread: these look at a name, or at the start of a text.
export { parseDumpName, sniff } from '../formats/file-kinds';
