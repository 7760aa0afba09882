//! The specs that `reset-offsets` submits.

use anyhow::{Result, ensure};
use weir_shared::reset::{ConsumerReferenceSpec, Move, OffsetResetSpec, Position, TargetSpec};

use crate::cli::ResetOptions;

pub(crate) fn dry_run(ResetOptions { selection, to, .. }: &ResetOptions) -> OffsetResetSpec {
    let position = to.to_first.then_some(Position::First).or(to.to_end.then_some(Position::End));
    OffsetResetSpec {
        consumer_reference: Some(ConsumerReferenceSpec { name: Some(selection.name.clone()) }),
        routing_keys: Some(selection.keys.clone()).filter(|keys| !keys.is_empty()),
        to: Some(TargetSpec {
            offset: to.to_offset,
            skip: to.skip,
            timestamp: to.to_time.map(|it| it.to_string()),
            position,
        }),
        expected_from: None,
        dry_run: Some(true),
        expires_at: None,
    }
}

/// A skip becomes the offset that was shown. If the program got past its trouble meanwhile, a good message would be
/// skipped otherwise. Where no offset is stored, only a sidecar is known to be at the first message.
pub(crate) fn for_real(
    mut spec: OffsetResetSpec,
    shown: &[Move],
    has_delivery: bool,
) -> Result<OffsetResetSpec> {
    if let ([shown], Some(TargetSpec { skip: Some(_), .. })) = (shown, &spec.to) {
        spec.to =
            Some(TargetSpec { offset: shown.to.map(|to| to.saturating_add(1)), ..TargetSpec::default() });
        ensure!(
            shown.from.is_some() || has_delivery,
            "no offset is stored, so --skip has nothing to count from: use --to-offset"
        );
        spec.expected_from = shown.from;
    }
    Ok(OffsetResetSpec { dry_run: Some(false), ..spec })
}
