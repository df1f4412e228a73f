//! Templates, with the white space that `~` and `<<-` remove taken out.

use hcl_edit::template::{Directive, Element, Strip, Template};

use super::lines::LineIndex;
use super::tree::{Expression, Loop, Node, TemplatePart};
use crate::error::{Place, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TemplateForm {
    Quoted,
    /// A file or a heredoc, where `~` reaches no further than one line.
    Lines,
    /// A `<<-` heredoc.
    Indented,
}

/// A template as a flat list, because `~` and `<<-` act across the bounds of directives.
enum Token {
    Text(String),
    Value(Expression),
    If(Expression),
    For(Loop),
    /// Closes a `for`, or one of the two branches of an `if`.
    End,
}

pub(super) fn to_node(lines: &LineIndex, template: &Template, at: &Place, form: TemplateForm) -> Result<Node> {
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
    at: &'a Place,
    form: TemplateForm,
    tokens: Vec<Token>,
    strips_next: bool,
}

impl Tokenizer<'_> {
    fn add(&mut self, template: &Template) -> Result<()> {
        let (lines, at) = (self.lines, self.at);
        for element in template {
            match element {
                Element::Literal(text) if self.form == TemplateForm::Quoted => self.text(text),
                Element::Literal(text) => text.split_inclusive('\n').for_each(|line| self.text(line)),
                Element::Interpolation(it) => self.mark(Token::Value(lines.expression(&it.expr, at)?), it.strip),
                Element::Directive(directive) => match &**directive {
                    Directive::If(it) => {
                        self.mark(Token::If(lines.expression(&it.if_expr.cond_expr, at)?), it.if_expr.strip);
                        self.add(&it.if_expr.template)?;
                        match &it.else_expr {
                            Some(otherwise) => {
                                self.mark(Token::End, otherwise.strip);
                                self.add(&otherwise.template)?;
                                self.mark(Token::End, it.endif_expr.strip);
                            }
                            None => {
                                self.mark(Token::End, it.endif_expr.strip);
                                // The empty `else` branch.
                                self.tokens.push(Token::End);
                            }
                        }
                    }
                    Directive::For(it) => {
                        let over = Loop {
                            key_name: it.for_expr.key_var.as_ref().map(|name| name.as_str().into()),
                            value_name: it.for_expr.value_var.as_str().into(),
                            collection: lines.expression(&it.for_expr.collection_expr, at)?,
                        };
                        self.mark(Token::For(over), it.for_expr.strip);
                        self.add(&it.for_expr.template)?;
                        self.mark(Token::End, it.endfor_expr.strip);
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

    fn mark(&mut self, token: Token, strip: Strip) {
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
    let (mut starts_line, mut least, mut indented) = (true, usize::MAX, Vec::new());
    for token in tokens {
        let ends_line = matches!(token, Token::Text(text) if text.ends_with('\n'));
        if starts_line {
            match token {
                Token::Text(text) if ends_line && text.trim().is_empty() => {}
                Token::Text(text) => {
                    least = least.min(text.chars().take_while(|it| it.is_whitespace()).count());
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
            (Some(Token::For(over)), _) => parts.push(TemplatePart::For(over, nest(tokens))),
        }
    }
}
