export { lex } from "../markdown/lexer";
