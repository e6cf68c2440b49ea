{% import "parts.xml" as parts %}
<View className="ccfqa">
{{ parts.style() }}
{{ parts.page() }}
{{ parts.wording() }}
{{ parts.choices([("accept", "Accept"), ("reject", "Reject the item"), ("duplicate", "It is a duplicate")]) }}
<View className="sides">
<View visibleWhen="choice-selected" whenTagName="choice" whenChoiceValue="accept">
{{ parts.heading("Category") }}
<Choices name="category" toName="page" value="$categories" layout="select" required="true" requiredMessage="Choose a category first."/>
</View>
<View className="side">{{ parts.field("note", "Note") }}</View>
</View>
</View>
