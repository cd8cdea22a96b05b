/** `build.js` bundles a style sheet that a part imports as its text. */
declare module "*.css" {
  const text: string;
  export default text;
}
