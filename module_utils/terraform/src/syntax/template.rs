//! Templates, with the white space that `~` and `<<-` remove taken out.

use hcl_edit::template::{Directive, Element, Strip, Template};

use super::lines::LineIndex;
use super::tree::{Expression, ForIntro, Node, TemplatePart};
use crate::error::{Location, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TemplateForm {
    /// A string in quotes.
    Quoted,
    /// A file or a heredoc, where `~` reaches no further than one line.
    Lines,
    /// A `<<-` heredoc.
    Indented,
}

/// A part of a template in a flat list. The list is flat because `~` and `<<-` act across the bounds of directives.
enum Token {
    Text(String),
    Value(Expression),
    If(Expression),
    For(ForIntro),
    /// Closes a `for`, or one of the two branches of an `if`.
    End,
}

pub(super) fn to_node(lines: &LineIndex, template: &Template, at: &Location, form: TemplateForm) -> Result<Node> {
    let mut tokenizer = Tokenizer { lines, at, form, tokens: Vec::new(), strips_next: false };
    tokenizer.add(template)?;
    if form == TemplateForm::Indented {
        dedent(&mut tokenizer.tokens);
    }
    let parts = nest(&mut tokenizer.tokens.into_iter());
    Ok(match parts.as_slice() {
        [TemplatePart::Text(text)] => Node::Literal(text.as_str().into()),
        _ => Node::Template(parts),
    })
}

struct Tokenizer<'a> {
    lines: &'a LineIndex<'a>,
    at: &'a Location,
    form: TemplateForm,
    tokens: Vec<Token>,
    /// Whether the last interpolation or directive ended in `~}`.
    strips_next: bool,
}

impl Tokenizer<'_> {
    fn add(&mut self, template: &Template) -> Result<()> {
        let lines = self.lines;
        let at = self.at;
        for element in template {
            match element {
                Element::Literal(text) if self.form == TemplateForm::Quoted => self.text(text),
                Element::Literal(text) => {
                    for line in text.split_inclusive('\n') {
                        self.text(line);
                    }
                }
                Element::Interpolation(interpolation) => {
                    self.add_sequence(Token::Value(lines.expression(&interpolation.expr, at)?), interpolation.strip)
                }
                Element::Directive(directive) => match &**directive {
                    Directive::If(directive) => {
                        self.add_sequence(
                            Token::If(lines.expression(&directive.if_expr.cond_expr, at)?),
                            directive.if_expr.strip,
                        );
                        self.add(&directive.if_expr.template)?;
                        match &directive.else_expr {
                            Some(otherwise) => {
                                self.add_sequence(Token::End, otherwise.strip);
                                self.add(&otherwise.template)?;
                                self.add_sequence(Token::End, directive.endif_expr.strip);
                            }
                            None => {
                                self.add_sequence(Token::End, directive.endif_expr.strip);
                                // The empty `else` branch.
                                self.tokens.push(Token::End);
                            }
                        }
                    }
                    Directive::For(directive) => {
                        let intro = ForIntro {
                            key_name: directive.for_expr.key_var.as_ref().map(|name| name.as_str().into()),
                            value_name: directive.for_expr.value_var.as_str().into(),
                            collection: lines.expression(&directive.for_expr.collection_expr, at)?,
                        };
                        self.add_sequence(Token::For(intro), directive.for_expr.strip);
                        self.add(&directive.for_expr.template)?;
                        self.add_sequence(Token::End, directive.endfor_expr.strip);
                    }
                },
            }
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        let text = if std::mem::take(&mut self.strips_next) { text.trim_start() } else { text };
        self.tokens.push(Token::Text(text.into()));
    }

    /// Adds an interpolation or a directive, and strips the white space that its `~` markers ask for.
    fn add_sequence(&mut self, token: Token, strip: Strip) {
        if strip.strip_start()
            && let Some(Token::Text(before)) = self.tokens.last_mut()
        {
            before.truncate(before.trim_end().len());
        }
        self.tokens.push(token);
        self.strips_next = strip.strip_end();
    }
}

/// Removes the indentation that all lines but the blank ones share.
fn dedent(tokens: &mut [Token]) {
    let mut starts_line = true;
    let mut least = usize::MAX;
    let mut indented = Vec::new();
    for token in tokens {
        let ends_line = matches!(token, Token::Text(text) if text.ends_with('\n'));
        if starts_line {
            match token {
                Token::Text(text) if ends_line && text.trim().is_empty() => {}
                Token::Text(text) => {
                    least = least.min(text.chars().take_while(|character| character.is_whitespace()).count());
                    indented.push(text);
                }
                // An interpolation or a directive stands in the first column.
                _ => least = 0,
            }
        }
        starts_line = ends_line;
    }
    for text in indented {
        *text = text.chars().skip(least).collect();
    }
}

/// Builds the parts up to the next unmatched `End`.
fn nest(tokens: &mut impl Iterator<Item = Token>) -> Vec<TemplatePart> {
    let mut parts = Vec::new();
    loop {
        match (tokens.next(), parts.last_mut()) {
            (None | Some(Token::End), _) => return parts,
            (Some(Token::Text(text)), Some(TemplatePart::Text(before))) => before.push_str(&text),
            (Some(Token::Text(text)), _) => parts.push(TemplatePart::Text(text)),
            (Some(Token::Value(value)), _) => parts.push(TemplatePart::Value(value)),
            (Some(Token::If(condition)), _) => parts.push(TemplatePart::If(condition, nest(tokens), nest(tokens))),
            (Some(Token::For(intro)), _) => parts.push(TemplatePart::For(intro, nest(tokens))),
        }
    }
}
