use super::scalar::{Scalar, whole_number};

/// A number of pods, or a share of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Amount {
    Count(u32),
    Percent(u32),
}

impl Amount {
    pub fn parse(written: &Scalar) -> Result<Self, String> {
        let text = written.text();
        let number = |digits| whole_number(digits).and_then(|number| u32::try_from(number).ok());
        let amount = match text.strip_suffix('%') {
            Some(digits) => number(digits).filter(|percent| *percent <= 100).map(Self::Percent),
            None => number(&text).filter(|count| i32::try_from(*count).is_ok()).map(Self::Count),
        };
        amount.ok_or_else(|| {
            format!(
                "{written} is not an amount of pods: write a count from 0, or a percentage from 0% to 100%"
            )
        })
    }

    pub fn is_zero(self) -> bool {
        matches!(self, Self::Count(0) | Self::Percent(0))
    }

    pub(crate) fn rounded_down(self, total: usize) -> usize {
        match self {
            Self::Count(count) => count as usize,
            Self::Percent(percent) => total * percent as usize / 100,
        }
    }

    pub fn rounded_up(self, total: usize) -> usize {
        match self {
            Self::Count(count) => count as usize,
            Self::Percent(percent) => (total * percent as usize).div_ceil(100),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_count_is_a_count() {
        assert_eq!(Amount::parse(&"1".into()), Ok(Amount::Count(1)));
        assert_eq!(Amount::parse(&"25%".into()), Ok(Amount::Percent(25)));
    }

    #[test]
    fn what_is_not_plainly_an_amount_is_refused() {
        for text in ["", "%", "-1", "+1", "101%", "1.5", "12.5%", " 1", "1 %", "one", "2147483648"] {
            assert!(Amount::parse(&text.into()).is_err(), "{text}");
        }
    }
}
