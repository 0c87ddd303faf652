//! A denial in the forms that a client gets, and in the operator's log.

use std::convert::Infallible;

use bytes::Bytes;
use grantline::Denial;
use http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use http_body_util::{BodyExt, Full, combinators::BoxBody};
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::json;

use crate::Identity;

pub(crate) type Response = http::Response<BoxBody<Bytes, Infallible>>;

/// Never given the arguments or the URL, either of which may hold a secret.
pub(crate) fn log(caller: &Identity, tool: Option<&str>, denial: &Denial) {
    // The name is the agent's text, so it is cut to a legal name's length, and quoted.
    let tool = tool.map(|tool| tracing::field::debug(String::from_iter(tool.chars().take(128))));
    tracing::info!(%caller, tool, code = denial.code(), detail = %denial.detail(), "refused");
}

/// For `tools/call`. It is text alone, since some clients hold even an error's structured content
/// to the tool's output schema.
pub(crate) fn result(denial: &Denial) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(json!(denial).to_string())])
}

/// For any other method.
pub(crate) fn error(denial: &Denial) -> ErrorData {
    ErrorData::invalid_request(format!("{}: {denial}", denial.code()), Some(json!(denial)))
}

/// For an HTTP request that fails check 1, and whose body is not read.
pub(crate) fn response(denial: &Denial) -> Response {
    let body = json!({"jsonrpc": "2.0", "id": null, "error": error(denial)});
    let mut response = Response::new(Full::from(body.to_string()).boxed());
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let status = match denial {
        Denial::UnknownCaller | Denial::CallerExpired => {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            StatusCode::UNAUTHORIZED
        }
        Denial::UrlNotFound => StatusCode::NOT_FOUND,
        _ => StatusCode::BAD_REQUEST,
    };
    *response.status_mut() = status;
    response
}
